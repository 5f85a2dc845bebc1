"""One folder a paper, with all that only that paper uses. Shared code finds it by name and never imports it."""
