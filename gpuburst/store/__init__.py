"""The zarr layout, and the way from files to it."""
