PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint acl bench docs

run: $(VENV)/.has-core
	$(BIN)/qvalidate run suites

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-test $(VENV)/.has-torch
	$(BIN)/python -m docs.generate

acl:
	$(MAKE) -C examples/acl

bench: $(VENV)/.has-test $(VENV)/.has-torch
	PYTHONPATH=build/tosa $(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/large_floats.py
	$(BIN)/python benchmarks/whole_runs.py
	$(BIN)/python benchmarks/features.py

# An optional peer for `bench`. Apart and without its dependencies, which would pin an older NumPy.
build/tosa: | $(BIN)/python
	$(BIN)/pip install --quiet --no-deps --target $@ tosa-tools

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q qvalidate
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
