"""Taking text back: `redact`, and the copies that a clone keeps outside its log."""
