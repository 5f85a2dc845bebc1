"""Paper 3: an SSD's attributes, and LSTMs that write in both directions (Zhao and Li, 2021)."""
