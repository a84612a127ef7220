"""Labels, and the files that a dataset holds."""
