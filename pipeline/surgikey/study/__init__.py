"""Sweeps: the file, the plan, and running it here or on a cluster."""
