"""Files to sequences and their metadata, one module a format."""
