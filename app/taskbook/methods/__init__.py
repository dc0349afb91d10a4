"""Arrays in, arrays out: each method stands alone, on NumPy and SciPy."""
