"""Settings, profiles, cached runs, records and the notebook runner."""
