PROFILE ?= demo
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
BIN := .venv/bin
export CAPTIONLAB_DATA := $(or $(DATA),$(CAPTIONLAB_DATA))
# A core to each test, since the tests' models are too small to use a second.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
ONE_PAPER := $(if $(PAPER),--paper "$(PAPER)")

.PHONY: reproduce test test-all lint setup record report lab book bench
.DELETE_ON_ERROR:

reproduce: setup $(if $(filter paper paper_smoke,$(PROFILE)),.venv/extras)
	$(BIN)/captionlab reproduce --profile "$(PROFILE)" $(ONE_PAPER) $(foreach pair,$(SET),--set "$(pair)") $(ARGS)

test: setup
	$(PYTEST) -m "not slow"

test-all: .venv/extras
	$(PYTEST)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Copy the flickr8k records to where they are committed, and rebuild the report from them.
record: setup
	cp -R reports/flickr8k/runs reports/flickr8k/measurements reports/recorded/
	$(MAKE) report

report: setup
	$(BIN)/captionlab reproduce --profile recorded $(ONE_PAPER)
	$(BIN)/python tools/readme_table.py

lab: setup
	$(BIN)/jupyter lab notebooks

# The recorded report, unless the command line names another profile.
book: setup
	$(BIN)/python tools/book.py "$(if $(filter command line,$(origin PROFILE)),$(PROFILE),recorded)" book

bench: setup
	$(BIN)/python benchmarks/run.py

setup: .venv/installed

$(BIN)/python:
ifneq ($(CONDA),)
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --prefix "$(CURDIR)/.venv" --file environment.yml
else
	@python=$$(sh tools/find_python.sh "$(PYTHON)") && "$$python" -m venv .venv
endif

INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.venv/installed: pyproject.toml constraints.txt .python-version | $(BIN)/python
	@$(BIN)/python --version | grep -qF " $$(cat .python-version)." || \
		{ echo ".venv has $$($(BIN)/python --version), not $$(cat .python-version): delete it and run make again." >&2; exit 1; }
	$(INSTALL) --editable ".[dev]"
	touch $@

.venv/extras: .venv/installed
	$(INSTALL) --editable ".[dev,tensorflow,ultralytics,dask]"
	touch $@
