"""Plain NumPy twins of the compiled kernels, one module per kernel, for tests and reading."""
