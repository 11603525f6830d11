PYTHON ?= python3
# The tests need only PyTorch's CPU build; pip takes it where its index or links offer one.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test test-system lint benchmark fuzz

demo: .venv/installed
	$(BIN)/wrackline demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not system"

# One at a time: these tests run in real time and need the cores to themselves.
test-system: .venv/installed-dev
	$(BIN)/pytest -m system

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks

FUZZ ?= vectornav link flight model profile envi tables
FUZZ_SECONDS ?= 120
fuzz: .venv/installed-dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	for target in $(FUZZ); do $(BIN)/python -m tests.fuzzing $$target -max_total_time=$(FUZZ_SECONDS) || exit; done

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

# pymrmr, the oracle of the mRMR tests, does not declare Cython and numpy as build requirements.
.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev,cluster,deep]'
	$(BIN)/pip install --quiet --no-build-isolation pymrmr
	touch $@
