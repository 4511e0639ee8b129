"""Times gpuburst beside the best that NumPy and its peers can do. See docs/speed.md."""
