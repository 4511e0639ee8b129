# Adds CuPy and CUDA 13, which needs an NVIDIA driver of version 580 or later.
name: gpuburst
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -e .[gpu]
