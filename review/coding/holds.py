"""Which responsive emails may leave the matter, and what holds back each of the others.

Every count and every kind of production goes by these, once `screening` has caught up.
"""

from review.privilege import marks
from review.search.scope import IN_SCOPE
from review.storage.matter import Matter

DUE = f"e.responsive = 1 AND {IN_SCOPE}"
"""SQL that holds for an email `e` which is to be produced unless something holds it."""

HOLDS = {
    "privileged": "e.privileged IS 1",
    "awaiting a privilege check": marks.AWAITING,
    "too large to keep": (
        "e.status = 'unreadable' AND NOT EXISTS (SELECT 1 FROM originals WHERE email = e.number) "
        "AND NOT EXISTS (SELECT 1 FROM attachments WHERE email = e.number) "
        "AND (SELECT subject || sender || text FROM contents WHERE email = e.number) = ''"
    ),
}
"""The first that applies is the reason given."""

HOLD = "CASE {} END".format(" ".join(f"WHEN {sql} THEN '{why}'" for why, sql in HOLDS.items()))
"""SQL for the reason that holds an email `e`, or NULL."""

MAY_LEAVE = f"({DUE} AND ({HOLD}) IS NULL)"


def reasons(matter: Matter) -> dict[int, str | None]:
    """Each email that is due, in order, with what holds it."""
    rows = matter.run(f"SELECT e.number, {HOLD} FROM emails e WHERE {DUE} ORDER BY e.number")
    return dict(rows.fetchall())
