# Python packages are listed in pyproject.toml and pinned in constraints.txt.
# This file adds what PyPI lacks: gensim for Python 3.14, and Java for METEOR and SPICE.
name: captionlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - gensim=4.4.0
  - openjdk=11  # SPICE does not run on Java 15 or later
  - pip
