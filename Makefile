PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lab lint notebooks site gpu-check

run: $(VENV)/installed  ## train a small attention model, translate, and draw a heatmap
	@$(BIN)/papermill notebooks/04_attention.ipynb out.ipynb -p epochs 4 \
		--no-progress-bar --log-level WARNING --stdout-file -

test: $(VENV)/installed  ## run the tests, which also execute every notebook
	@# One thread for each worker: more would spend their time waiting for each other.
	OMP_NUM_THREADS=1 TF_NUM_INTRAOP_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lab: $(VENV)/installed  ## open the notebooks in JupyterLab
	$(BIN)/jupyter lab notebooks

lint: $(VENV)/installed  ## check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

notebooks: $(VENV)/installed  ## execute the notebooks in place, ready to commit
	$(BIN)/python tools/refresh_notebooks.py notebooks/*.ipynb

site: $(VENV)/installed  ## build site/index.html from the docs and notebooks; FROM=executed for your own
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[site]"
	$(BIN)/python tools/build_site.py site $(FROM)

gpu-check: $(VENV)/installed  ## install the CUDA libraries, then compare the GPU with the CPU
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[gpu]"
	$(BIN)/nmt gpu-check

$(VENV)/installed: pyproject.toml constraints.txt .python-version
	@command -v $(PYTHON) >/dev/null || { echo "TensorFlow needs $(PYTHON), which is not on the" \
		"PATH. Install it (uv python install, or pyenv install), or pass PYTHON=its/path."; exit 2; }
	@# `venv` alone would leave an environment on the Python that first made it.
	@[ ! -f $(VENV)/pyvenv.cfg ] || rm -f $(BIN)/python $(BIN)/python3
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
