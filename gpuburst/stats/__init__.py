"""Closed forms on plain arrays."""
