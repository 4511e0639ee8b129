"""Draws the results' tables."""
