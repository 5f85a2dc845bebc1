"""The one trainer and the one decoder."""
