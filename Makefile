# Needs only Python 3.11 or later, and make.
PYTHON ?= python3
UV := $(or $(shell command -v uv 2>/dev/null),.tools/bin/uv)
BIN := .venv/bin

.PHONY: setup demo quick test check docs bench

setup: .venv/.installed

demo: setup
	@$(BIN)/nightclerk demo

quick: setup
	$(BIN)/ruff check .
	$(BIN)/pytest -n 2 --dist worksteal -q -m "not slow"

test: check
	$(BIN)/pytest -n 2 --dist worksteal -q --durations=20

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

docs: setup
	$(BIN)/python -m tests.support.reference

bench: setup
	$(BIN)/python -m bench

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	@touch $@

.tools/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=/path/to/python")'
	$(PYTHON) -m pip install --quiet --target .tools uv || { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
