- id: ledger-guard
  name: git-ledger guard
  description: Refuses a commit that touches log/, records/ or state/ of a ledger.
  entry: git-ledger guard hook pre-commit
  language: python
  # A `files:` pattern would miss deletions, renames and symlinks.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
