"""From captions to words and numbers, in any language."""
