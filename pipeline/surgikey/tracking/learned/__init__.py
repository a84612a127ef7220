"""The `learned` detector: a small network for all labelled points."""
