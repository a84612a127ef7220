"""The results table, the plots and the page of a sweep, or of one run."""
