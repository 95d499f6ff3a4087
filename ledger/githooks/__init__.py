"""The git hooks that refuse direct edits, in a clone and on the hub."""
