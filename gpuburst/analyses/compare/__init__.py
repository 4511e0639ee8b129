"""Which words differ between two groups of texts."""
