PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := setup.py pyproject.toml $(wildcard $(addprefix semvec_fast/_kernels/*.,pyx pxd h))

.PHONY: demo test lint clean

demo: .venv/built
	$(BIN)/python examples/demo.py

test: .venv/built .venv/test-group
	$(BIN)/python -m tests.get_wordnet
	$(BIN)/python -m pytest

lint: .venv/test-group .venv/lint-group
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint semvec_fast/_kernels/*.pyx semvec_fast/_kernels/*.pxd
	$(BIN)/mypy

clean:
	rm -rf .venv build *.egg-info
	find semvec_fast -name '*.so' -delete

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	touch $@

.venv/built: .venv/created $(BUILD_INPUTS)
	@echo "Compiling the kernels. This takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%-group: .venv/created pyproject.toml
	$(BIN)/pip install --quiet --group $*
	touch $@
