PYTHON ?= python3
RECIPE ?= arabic
BIN := .venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode
REQUIRE_PYTHON := -c 'import sys; sys.version_info >= (3, 15) or sys.exit("glossflow needs Python 3.15 or newer: make PYTHON=python3.15")'

.PHONY: run install install-dev test lint wheel constraints

run: install
	$(BIN)/glossflow run $(RECIPE)

install: .venv/installed

install-dev: .venv/installed-dev

# An environment of an older Python is replaced.
$(UV):
	@$(PYTHON) $(REQUIRE_PYTHON)
	@$(BIN)/python $(REQUIRE_PYTHON) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	@$(BIN)/python -m ensurepip >/dev/null
	$(BIN)/python -m pip install --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@

test: install-dev
	$(BIN)/python -m compileall -q flows glossflow storage tasks wsd_core
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(PYTEST_OPTIONS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: install
	.ci/wheel

# Pin the latest release of each library.
constraints: | $(UV)
	{ head -n 1 constraints.txt; echo uv | $(UV) pip compile --quiet --python $(BIN)/python --extra dev \
		--no-header --no-annotate pyproject.toml -; } > constraints.new
	mv constraints.new constraints.txt
