"""Parts that models share. Speed lives here, so that a model file can read like its paper."""
