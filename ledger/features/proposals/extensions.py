"""Proposals in the brief."""

from ledger.service.extension_types import Part, Reading


def brief(reading: Reading) -> list[Part]:
    """The seat's open proposals, and others' that it could confirm."""
    seat, items = reading.seat, []
    for each in reading.state.tagged("proposal:open"):
        from ledger.features.proposals.stages import describe

        row = describe(reading.state, each)
        awaits = row["stage"] == "committed" and seat not in row["confirmed_by"]
        if row["next"] and (row["seat"] == seat or awaits):
            items.append(f"{each.name}, by {row['seat']}, is {row['stage']}. Next: {row['next']}")
    return [Part.of(64, "Proposals", items, "ledger proposal list")]
