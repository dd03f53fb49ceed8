PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FOLDERS = classifier core corpora crawler indexer

.PHONY: demo test lint types bench

demo: $(VENV)/.installed
	$(BIN)/pagekin demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 2

lint: $(VENV)/.installed-dev types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow package_dir, so it reads a copy laid out as the wheel is.
types: $(VENV)/.installed-dev
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -Rp app "$$copy/pagekin" && cp -Rp $(FOLDERS) "$$copy/pagekin" && $(BIN)/mypy "$$copy/pagekin"

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[cluster,$*]"
	touch $@
