"""The list of counsel, and the mail that mentions anyone on it."""

from collections.abc import Iterable

from review.privilege import entries, patterns
from review.storage import log
from review.storage.matter import Matter


def listed(matter: Matter) -> list[str]:
    return matter.column("SELECT term FROM counsel ORDER BY rowid")


def terms(matter: Matter) -> dict[str, int]:
    """Each name, address and domain, with the number of emails that mention it."""
    rows = matter.run(
        "SELECT term, (SELECT count(*) FROM marks WHERE detail = term "
        "AND kind IN ('mention', 'hidden')) FROM counsel ORDER BY rowid"
    )
    return dict(rows.fetchall())


def version(matter: Matter) -> int:
    """The row of the log at which someone was last added."""
    return int(matter.value("SELECT coalesce(max(since), 0) FROM counsel"))


def add(matter: Matter, reviewer: str, wanted: Iterable[str]) -> None:
    """Add to the list. `entries` turns what a person typed into what is wanted here."""
    with matter.writing():
        _save(matter, reviewer, [*listed(matter), *wanted])


def replace(matter: Matter, reviewer: str, wanted: Iterable[str]) -> None:
    with matter.writing():
        _save(matter, reviewer, list(wanted))


def edit(matter: Matter, reviewer: str, before: Iterable[str], after: list[str]) -> None:
    """Apply the difference between two lists, leaving alone what someone else added meanwhile."""
    removed = set(before) - set(after)
    with matter.writing():
        _save(matter, reviewer, [term for term in listed(matter) if term not in removed] + after)


def behind(matter: Matter) -> list[str]:
    return matter.column("SELECT term FROM counsel WHERE searched < ?", [matter.size()])


def catch_up(matter: Matter) -> None:
    """Look for each term in the mail that it has not been tried on."""
    for term in behind(matter):
        query = patterns.query(term)
        with matter.writing(durable=False):
            for kind, wanted in (("mention", query), ("author", f"sender: ({query})")):
                matter.run(
                    "INSERT OR IGNORE INTO marks SELECT words.rowid, ?, term, since "
                    "FROM counsel CROSS JOIN words "
                    "WHERE term = ? AND words MATCH ? AND words.rowid > searched",
                    [kind, term, wanted],
                )
            matter.run("UPDATE counsel SET searched = ? WHERE term = ?", [matter.size(), term])


def _save(matter: Matter, reviewer: str, wanted: list[str]) -> None:
    earlier = listed(matter)
    wanted = [term for term in dict.fromkeys(wanted) if patterns.patterns(term)]
    if set(wanted) == set(earlier):
        return
    entries.check_size(wanted)
    action = log.begin(matter, reviewer, "setup")
    action.record(None, "counsel", "; ".join(earlier), "; ".join(wanted))
    removed = [[term] for term in earlier if term not in wanted]
    matter.run_many("DELETE FROM counsel WHERE term = ?", removed)
    matter.run_many(
        "DELETE FROM marks WHERE detail = ? AND kind IN ('mention', 'author', 'hidden')", removed
    )
    matter.run_many(
        "INSERT INTO counsel (term, since) VALUES (?, ?)",
        [[term, action.number] for term in wanted if term not in earlier],
    )
    catch_up(matter)
