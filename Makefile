PROFILE ?= demo
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
BIN := .venv/bin
export CAPTIONLAB_DATA := $(or $(DATA),$(CAPTIONLAB_DATA))
ONE_PAPER := $(if $(PAPER),--paper "$(PAPER)")

.PHONY: reproduce test test-all lint setup record report lab bench

reproduce: setup
	$(BIN)/captionlab reproduce --profile "$(PROFILE)" $(ONE_PAPER) $(foreach pair,$(SET),--set "$(pair)")

test: setup
	$(BIN)/pytest -m "not slow"

test-all: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Copy the flickr8k records to where they are committed, and rebuild the report from them.
record: setup
	cp -R reports/flickr8k/runs reports/flickr8k/measurements reports/recorded/
	$(MAKE) report

report: setup
	$(BIN)/captionlab reproduce --profile recorded $(ONE_PAPER)

lab: setup
	$(BIN)/jupyter lab notebooks

bench: setup
	$(BIN)/python benchmarks/run.py

setup: .venv/installed

$(BIN)/python:
ifneq ($(CONDA),)
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --prefix "$(CURDIR)/.venv" --file environment.yml
else
	$(PYTHON) -m venv .venv
endif

# The pinned versions are those of Python 3.12. Any other Python gets the newest versions that suit it.
.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]" \
		$$($(BIN)/python -c 'import sys; print("--constraint constraints.txt" * (sys.version_info[:2] == (3, 12)))')
	touch $@
