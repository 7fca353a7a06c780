# Each target does its own set-up. All it takes is Python 3.11 or later, and make.

VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for python in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

# The pinned versions have no wheels for a Python that is newer than they are.
PINS = $(shell $(BIN)/python -c \
	'import sys; print("--constraint constraints.txt" * (sys.version_info < (3, 15)))')
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PINS) --editable
EXTRACT = $(BIN)/spotwise extract sample_data/scans/t000.tif --layout sample_data/layout.gal
PYTEST = $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
WARM_UP := $(VENV)/warm-up

.PHONY: demo setup test test-slow lint docs bench

demo: setup
	$(BIN)/spotwise run .

setup: $(VENV)/.compiled

test: setup $(VENV)/.dev
	$(PYTEST) -m "not slow"

test-slow: setup $(VENV)/.dev
	$(PYTEST) -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint
	$(BIN)/snakefmt --check Snakefile workflow

docs: $(VENV)/.installed
	$(BIN)/python docs/make_config.py > docs/config.md

bench: setup $(VENV)/.dev
	$(BIN)/python -m benchmarks --large

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "spotwise needs Python 3.11 or later: set PYTHON" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(INSTALL) '.[dev]'
	@touch $@

# Numba compiles each kernel on first use. Doing so here spares the first run the wait.
$(VENV)/.compiled: $(VENV)/.installed
	@echo "Compiling, which takes half a minute once."
	@mkdir -p $(WARM_UP) && ( \
		$(EXTRACT) -o $(WARM_UP)/spots.gpr && $(EXTRACT) -o $(WARM_UP)/spots.tsv && \
		$(BIN)/spotwise cluster sample_data/truth/expression.tsv -o $(WARM_UP) \
	) > $(WARM_UP)/log 2>&1 || { cat $(WARM_UP)/log; exit 1; }
	@touch $@
	@echo "Set up. After '. $(BIN)/activate', plain 'snakemake' and 'spotwise' work."
