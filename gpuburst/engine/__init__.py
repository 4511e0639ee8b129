"""Devices, and the scheduling of work on them."""
