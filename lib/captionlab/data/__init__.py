"""Data sets as plain records, images, text, downloads and the drawn scenes."""
