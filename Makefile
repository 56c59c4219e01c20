PYTHON ?= python3
VENV ?= .venv
OUT ?= results
BIN := $(VENV)/bin

.PHONY: run test lint

run: $(VENV)/.core
	$(BIN)/contextual-bench run quick --out $(OUT)

# Compiled code checks no array bounds unless it is told to.
test: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev,sb3,cluster]'
	touch $@ $(VENV)/.core
