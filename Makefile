PYTHON ?= python3
BIN := .venv/bin

# Libraries are compiled as they are first used, which takes less time than compiling them all.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-hosts lint bench freeze

demo: .venv/.product
	$(BIN)/ledger demo

test: .venv/.tools
	$(BIN)/python -m compileall -q ledger
	$(BIN)/pytest -q -n auto --dist worksteal

# Needs Linux, and the hosts on PATH: claude, codex, gemini, hermes, openclaw and qwen.
# One that is absent is skipped.
test-hosts: .venv/.tools
	LEDGER_TESTS_HOSTS=1 unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/pytest -q tests/hosts/test_real_hosts.py $(ARGS)'

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.tools
	$(BIN)/python -m benchmarks

# For a release: adds a ledger of its revision to tests/frozen/.
freeze: .venv/.tools
	LEDGER_TESTS_FREEZE=1 $(BIN)/pytest -q -x tests/promises/test_promises.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.tools: pyproject.toml | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.product
