"""`upgrade`: one entry that raises the revision, with every view made again."""

from ledger.core.entry import REVISION
from ledger.core.intent import Intent
from ledger.replica.replica import Replica
from ledger.writer.landing import drafting, require_revision, require_role
from ledger.writer.write import turn


def upgrade(replica: Replica, intent: Intent) -> int:
    """Returns the revision that the ledger was at."""

    def work() -> int:
        before = replica.index.head.v
        if before >= REVISION:
            require_revision(replica)
            return before
        require_role(replica)
        with drafting(replica) as draft:
            draft.decide([intent])
            draft.commit(all_views=True)
        replica.refresh()
        return before

    return turn(replica, work)
