"""Frozen encoders and detectors, and the store that keeps their outputs."""
