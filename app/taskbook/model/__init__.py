"""What training and serving share. NumPy only: the web process never loads torch."""
