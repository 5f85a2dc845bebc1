"""Five image-captioning papers, replicated in notebooks on one small library."""
