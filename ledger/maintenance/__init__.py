"""Creating, restoring, verifying, repairing, backing up and upgrading a ledger."""
