PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# Modules are compiled when first imported, not at install, and that must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint pins

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

demo: install
	$(BIN)/monitor demo

# Three workers for two cores, since many tests wait on a server.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run this with a CPU build of PyTorch, so that no GPU library gets pinned.
pins:
	$(BIN)/pip install --quiet -e '.[dev]'
	{ head -n 1 requirements.txt; $(BIN)/pip freeze --all --exclude pip --exclude-editable | sed 's/+cpu$$//'; } > pins.tmp
	mv pins.tmp requirements.txt
