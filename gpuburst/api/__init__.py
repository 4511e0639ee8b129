"""The demo, the doctor and the public array primitives."""
