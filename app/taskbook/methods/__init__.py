"""Arrays in, arrays out: each method stands alone, on NumPy and SciPy.

SciPy's larger parts are reached as `scipy.optimize.nnls`, which loads them only when they are used.
That spares the web process some 50 MB.
"""
