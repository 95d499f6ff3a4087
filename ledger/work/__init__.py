"""Work that outlives its process: effects, approvals, messages, wakes and file claims."""
