"""The `boosted` detector of Sznitman et al. (2012), after Ali et al. (2012)."""
