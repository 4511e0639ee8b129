# For the CPU. Create it from the repository's root: conda env create -f environment.yml
name: gpuburst
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -e .
