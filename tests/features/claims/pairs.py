"""Whether two globs overlap, as the rules of one revision judge it."""

from ledger.features.claims import globs


def overlap(one, other, revision=2):
    comparison = globs.Comparison() if revision >= 2 else globs.FnmatchComparison()
    return bool(globs.overlapping([one], [other], comparison))
