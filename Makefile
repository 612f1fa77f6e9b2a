# orjson and Ray have no build for Python 3.15.
SUPPORTED := import sys; sys.exit(not (3, 13) <= sys.version_info < (3, 15))
PYTHON ?= python$(shell cat .python-version)
GRAPH = flights
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo install test lint constraints

demo: install
	$(BIN)/linkcast demo --graph $(GRAPH)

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
	@$(PYTHON) -c '$(SUPPORTED)' || { echo "This needs Python 3.14: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

# On Linux, the usual PyTorch brings gigabytes of CUDA libraries. A build that is already installed is left alone.
.venv/torch: constraints.txt | $(BIN)/python
	@$(BIN)/python -c '$(SUPPORTED)' || { echo ".venv holds another Python. Delete it, and run make again."; exit 1; }
	@echo "Installing linkcast into .venv. The first time takes a few minutes."
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 \
		&& ! $(BIN)/python -m pip list --format freeze | grep -qF "$$(grep '^torch==' constraints.txt)"; then \
		scripts/install_torch.sh $(BIN)/python cpu || echo "Taking the usual PyTorch, which is several gigabytes."; \
	fi
	@touch $@

.venv/installed: pyproject.toml .venv/torch
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml .venv/torch
	$(INSTALL) --editable '.[dev,ray]'
	@touch $@ .venv/installed
