"""The window lengths that together show most of a sequence's structure."""
