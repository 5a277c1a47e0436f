# From the top of a clone: micromamba create -f environment.yml (or conda env create -f ...)
name: cadlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # onnxruntime has no build for 3.15 yet
  - pip
  - pip:
      - .
