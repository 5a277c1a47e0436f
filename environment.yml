# From the top of a clone: micromamba create -f environment.yml (or conda env create -f ...)
name: cadlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - contourpy>=1.3
  - imagecodecs>=2024.12.30
  - ipyevents>=2.0.2
  - ipython>=8.20
  - ipywidgets>=8.1.5
  - joblib>=1.5
  - jupyterlab>=4.2
  - lazy_loader>=0.4
  - matplotlib-base>=3.10
  - nbformat>=5.10
  - numpy>=2.0
  - pandas>=2.2.3
  - pillow>=11.0
  - platformdirs>=4.2
  - pooch>=1.8.2
  - pydicom>=3.0.1
  - pywavelets>=1.7
  - scikit-image>=0.25
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl>=3.5
  - tifffile>=2024.9.20
  - tqdm>=4.66
  - pip:
      - .
