"""The hot loops, and the one place that compiles them for a device."""
