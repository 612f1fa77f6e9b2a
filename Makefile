PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo install test lint constraints

demo: install
	$(BIN)/linkcast demo

install: .venv/installed

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. CUDA packages and local version tags depend on the machine, so they are left to pip.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip \
		| grep -Ev '^(nvidia-|cuda-|triton)' | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing linkcast into .venv. The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,ray]'
	@touch $@ .venv/installed
