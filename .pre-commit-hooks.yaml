- id: ledger-guard
  name: git-ledger guard
  description: Refuses a commit that touches log/, records/ or state/ of a ledger.
  entry: git-ledger guard hook pre-commit
  language: python
  # A `files:` pattern would miss deletions, renames and symlinks.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
- id: ledger-claims
  name: git-ledger claims
  description: For a code repository. Refuses a commit that touches another seat's claim.
  entry: git-ledger claim check --staged
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
- id: ledger-copies
  name: git-ledger copies
  description: For a code repository. Refuses a commit that adds a fact's replaced value.
  entry: git-ledger guard copies --staged
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
