"""Users' own caption files and photos: read, matched and split."""
