"""`python -m benchmarks.gpu` checks and times the GPU path. docs/gpu.md describes it."""
