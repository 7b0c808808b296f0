PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest -q -n auto --dist worksteal
SANITIZED := $(BIN)/python -m tests.safety.sanitized
BUILD_INPUTS := setup.py pyproject.toml $(wildcard $(addprefix semvec_fast/_kernels/*.,pyx pxd h))

.PHONY: demo test sanitize fuzz packaging emulated lint clean

demo: .venv/built
	$(BIN)/python examples/demo.py

# With a test process on every core, BLAS's waiting threads would only slow the others.
test sanitize fuzz: export OPENBLAS_NUM_THREADS = 1

test: .venv/testable
	$(BIN)/python $(PYTEST)

# The last two options keep pytest from importing the normal build, and from catching index errors.
sanitize: .venv/testable
	$(SANITIZED) $(PYTEST) -o pythonpath= -p no:unraisableexception

fuzz: .venv/testable
	$(SANITIZED) -m tests.safety.fuzz $(FUZZ)

packaging:
	tools/check_install.sh oldest
	tools/check_install.sh git

emulated: .venv/test-group
	for target in aarch64 avx512 plain; do \
	    PATH="$(abspath $(BIN)):$$PATH" tools/check_emulated.sh $$target || exit; \
	done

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

.venv/testable: .venv/built .venv/test-group
	$(BIN)/python -m tests.get_wordnet
	touch $@

.venv/%-group: .venv/created pyproject.toml
	$(BIN)/pip install --quiet --group $*
	touch $@
