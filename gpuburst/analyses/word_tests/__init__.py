"""The tests that `compare` can run, one module each."""
