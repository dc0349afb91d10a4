PYTHON ?= python3
BIN := .venv/bin
RESOLVE := $(BIN)/uv pip compile pyproject.toml --quiet --config-file deploy/lock.toml --no-annotate
LOWEST := build/lowest
# A broad part of the suite that takes a few minutes. LOWEST_TESTS=tests runs it all.
LOWEST_TESTS ?= tests/db tests/sheets tests/test_certificates.py \
	tests/admin/test_status.py tests/books/test_enrolment_sheets.py tests/browser/test_loop.py \
	tests/commands/test_commands.py tests/deploy/test_help.py tests/events/test_smtp.py \
	tests/formats/test_formats.py tests/forms/test_reading.py tests/methods/test_series.py \
	tests/model/test_onnx.py tests/records/test_intake.py tests/running/test_layout.py \
	tests/spec/test_expressions.py tests/training/test_photo_encoder.py \
	tests/transfer/test_exports.py tests/web/test_catalogues.py tests/web/test_guards.py

.PHONY: install demo test pytest lint format lock lowest

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python deploy/cpu_torch.py
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/taskbook demo

# Tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# The linters run beside the tests, and either can fail the whole.
test: install
	$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Brings the lock into line with pyproject.toml. UPGRADE=--upgrade also takes the newest releases.
# It does not wait for `install`, which fails while the two disagree.
lock: | $(BIN)/uv
	$(RESOLVE) --extra dev --universal --python-version 3.11 $(UPGRADE) \
		--custom-compile-command "make lock" --output-file constraints.txt

# Tests the oldest release of each dependency that pyproject.toml allows.
lowest: | $(BIN)/uv
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python deploy/cpu_torch.py
	$(RESOLVE) --extra dask --extra onnx --python $(LOWEST) --resolution lowest-direct \
		--output-file $(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt \
		--editable ".[dev]"
	$(LOWEST)/bin/pytest $(LOWEST_TESTS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
