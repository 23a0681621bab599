# conda env create -f environment.yml   (or micromamba; run it in this folder)
# pyproject.toml lists the dependencies. They come from pip, as conda-forge's TensorFlow is older.
name: nmtlib
channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - -c constraints.txt
      # For an NVIDIA GPU on Linux or WSL2, make this `-e .[dev,gpu]`.
      - -e .[dev]
