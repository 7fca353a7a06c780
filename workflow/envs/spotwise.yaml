# The libraries of the jobs, for `--sdm conda`. spotwise itself is the copy that planned the run.
channels:
  - conda-forge
dependencies:
  - python =3.13
  - pip
  - charset-normalizer >=3.4
  - filelock >=3.16
  - imagecodecs >=2025.8
  - jinja2 >=3.1
  - matplotlib-base >=3.10
  - numba >=0.68
  - numpy >=2.2
  - pillow >=11
  - platformdirs >=4
  - plotly >=6
  - pydantic >=2.11
  - pyyaml >=6
  - requests >=2.32
  - rich >=14
  - scikit-image >=0.26
  - scikit-learn >=1.7
  - scipy >=1.15
  - threadpoolctl >=3.5
  - tifffile >=2025.10
  - pip:
      - cyclopts>=5
      - dnaio>=1.2
      - polars>=2
      - python-calamine>=0.12
