# Python packages are listed in pyproject.toml and pinned in constraints.txt.
# This file adds what conda does better: a PyTorch build that fits the machine, and Java for METEOR and SPICE.
name: captionlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13.0
  - torchvision=0.28.0
  - openjdk=11
  - pip
