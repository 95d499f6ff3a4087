"""The subjects that every ledger has, and cites, tags and schemas. Pure.

A module named after a subject type may define `tags(subject)`, which the index calls, and
`BOOKKEEPING`, the fields that a refusal does not quote.
"""
