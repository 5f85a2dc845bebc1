"""The published data sets: their downloads, their readers and the catalogue of their names."""
