"""Plain tables to files and plots."""
