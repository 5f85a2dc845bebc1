"""Paper 5: geometric attention between boxes, and the Re-position data set (Wan et al., 2021)."""
