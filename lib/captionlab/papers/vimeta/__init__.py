"""Paper 2: Arabic captions from concepts and a multi-encoder transformer (Osman et al., 2024)."""
