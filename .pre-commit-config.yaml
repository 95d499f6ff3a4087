# The linters of `make lint`, from the same environment. Run `make lint` once to create it.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^ledger/
        pass_filenames: false
      - id: import-rules
        name: import rules
        entry: .venv/bin/lint-imports
        language: system
        files: ^ledger/
        pass_filenames: false
