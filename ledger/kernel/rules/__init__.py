"""An intent and the state give a receipt. Pure: time is the entry's, and nothing else is read.

The kind `record.add` is found as `KINDS["record.add"]` in the module `record`.
"""
