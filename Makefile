PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
LOWEST ?= $(VENV)/lowest
TESTS ?= -n 2
FOLDERS = classifier core corpora crawler indexer

.PHONY: demo test test-encoder test-lowest lint types wheel-check bench

demo: $(VENV)/.installed
	$(BIN)/pagekin demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q $(TESTS)

# Needs PyTorch, and downloads a model of 470 MB.
test-encoder: $(VENV)/.installed-dev $(VENV)/.installed-encoder
	$(BIN)/pytest -q tests/encoder/real_encoder.py

# Installs the oldest release of each dependency that setup.cfg allows, then current test tools.
test-lowest: $(BIN)/python
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install -q --python $(LOWEST) --resolution lowest-direct -e ".[cluster,parquet]"
	$(BIN)/uv pip install -q --python $(LOWEST) -e ".[cluster,dev]"
	$(LOWEST)/bin/pytest -q $(TESTS)

lint: $(VENV)/.installed-dev types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow package_dir, so it reads a copy laid out as the wheel is.
types: $(VENV)/.installed-dev
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -Rp app "$$copy/pagekin" && cp -Rp $(FOLDERS) "$$copy/pagekin" && $(BIN)/mypy "$$copy/pagekin"

# Builds the wheel from the sdist, and runs its demo beside files that share our folders' names.
wheel-check: $(VENV)/.installed-dev
	away=$$(mktemp -d) && trap 'rm -rf "$$away"' EXIT && \
	$(BIN)/python -m build --outdir "$$away" . >/dev/null && cd "$$away" && \
	$(PYTHON) -m venv venv && venv/bin/python -m pip install -q ./*.whl && \
	echo 'raise SystemExit("shadowed")' | tee crawler.py >classifier.py && \
	venv/bin/python -m pagekin demo --no-serve

bench: $(VENV)/.installed-bench $(VENV)/.installed-encoder
	$(BIN)/python -m benchmarks $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[cluster,$*]"
	touch $@
