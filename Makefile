PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# CUDA's compiler comes as wheels for Linux only. Elsewhere the tests that need it skip.
TEST_EXTRAS := $(VENV)/with-test $(if $(filter Linux,$(shell uname -s)),$(VENV)/with-compile)

.PHONY: demo test lint installs bench

demo: $(VENV)/installed
	$(BIN)/gpuburst demo

test: $(TEST_EXTRAS)
	$(BIN)/pytest -q

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: $(VENV)/with-lint
	PATH="$(abspath $(BIN)):$$PATH" tests/installs.sh

bench: $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
