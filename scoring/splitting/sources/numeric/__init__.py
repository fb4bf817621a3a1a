"""LIBSVM, NumPy's arrays and R's data frames."""
