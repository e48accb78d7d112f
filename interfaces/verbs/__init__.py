"""The methods of `Brain`, a file for each feature. Heavy imports stay inside the methods."""
