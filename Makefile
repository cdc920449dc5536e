PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
CORE := .venv-demo/$(BIN)/python
DEV := .venv/$(BIN)/python

# Packages are installed uncompiled, which is quicker; Python then caches the few modules it uses.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-ray lint

demo: .venv-demo/installed
	$(CORE) -m howhard demo

test: .venv/installed
	OMP_NUM_THREADS=1 $(DEV) -m pytest -q -n 2 --dist loadfile

test-ray: .venv/installed
	$(DEV) -m pip install -q -e ".[ray]"
	$(DEV) -m pytest -q -m cluster

lint: .venv/installed
	$(DEV) -m ruff check .
	$(DEV) -m ruff format --check .
	$(DEV) -m mypy

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	$(CORE) -m pip install -q -e .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(DEV) -m pip install -q --upgrade pip
	$(DEV) -m pip install -q --no-compile -e ".[local]" --group dev
	touch $@
