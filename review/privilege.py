"""Which emails need a person's privilege check before they may be produced."""

from collections.abc import Iterator

from review import counsel, groups, store, words
from review.matter import Matter
from review.numbers import control_number

PASSAGE = 10
"""So many words in a row, shared with a privileged email, count as quoting it."""
_SHORTEST_PASSAGE = 5
_MOST_PASSAGES = 40
_BOILERPLATE = 100
"""A passage in more emails than this is a signature or a disclaimer."""

# Each finds what ties the email `e` to privilege. They are worked out when asked, never stored,
# so that no order of adding mail, naming counsel and deciding can leave one out.
_KIN = "SELECT p.number FROM {} WHERE p.privileged = 1 AND p.number != e.number AND {}"
_TIES = {
    "in the thread of": _KIN.format("emails p", "p.thread = e.thread"),
    "a near-duplicate of": _KIN.format("emails p", "p.near = e.near"),
    "shares a passage with": _KIN.format(
        "quotes q CROSS JOIN emails p ON p.number = q.quoted", "q.email = e.number"
    ),
    "shares an attachment with": _KIN.format(
        "attachments a CROSS JOIN attachments b USING (digest) "
        "CROSS JOIN emails p ON p.number = b.email",
        # A logo has no text and was read whole.
        "a.email = e.number AND (a.text != '' OR a.status != 'ok')",
    ),
    "not read whole": "SELECT 0 FROM counsel WHERE e.status != 'ok' LIMIT 1",
}
_MENTIONS = "SELECT term FROM mentions WHERE email = e.number"
# "Not privileged" clears the marks that the reviewer could see. A later one needs a new check.
_UNCHECKED = "NOT IN (SELECT value FROM json_each(e.checked))"

AWAITING = "(e.privileged IS NOT 1 AND ({}))".format(
    " OR ".join(
        [
            f"EXISTS ({_MENTIONS} AND term {_UNCHECKED})",
            *(f"(EXISTS ({tie}) AND '{name}' {_UNCHECKED})" for name, tie in _TIES.items()),
        ]
    )
)
"""SQL that holds for an email `e` which is marked for a check that nobody has made."""


def awaiting(matter: Matter, number: int) -> bool:
    return bool(matter.value(f"SELECT {AWAITING} FROM emails e WHERE e.number = ?", [number]))


def marks(matter: Matter, number: int) -> dict[str, str]:
    """Why the email is marked for a check: each mark's name, and words that quote no mail."""
    terms = matter.column("SELECT term FROM mentions WHERE email = ?", [number])
    found = {term: f"Mentions counsel: {term}" for term in terms}
    for name, tie in _TIES.items():
        other = matter.value(f"SELECT ({tie}) FROM emails e WHERE e.number = ?", [number])
        if other:
            found[name] = f"{name.capitalize()} privileged {control_number(other)}"
        elif other is not None:
            found[name] = "Not read whole, so counsel may be in the rest"
    return found


def behind(matter: Matter) -> bool:
    """Whether some mail has yet to be compared with the counsel list or the privileged emails."""
    return groups.behind(matter) or counsel.behind(matter) or bool(_untraced(matter))


def catch_up(matter: Matter) -> None:
    groups.catch_up(matter)
    counsel.catch_up(matter)
    for number in _untraced(matter):
        trace(matter, number)


def trace(matter: Matter, number: int) -> None:
    """Find the emails that quote a privileged one, whatever their subject and people."""
    last = matter.size()
    searched = matter.value("SELECT quotes_searched FROM emails WHERE number = ?", [number])
    email = store.email(matter, number)

    def holding(passage: str, after: int) -> list[int]:
        sql = "SELECT rowid FROM words WHERE words MATCH ? AND rowid > ? LIMIT ?"
        return matter.column(sql, [words.phrase(passage), after, _BOILERPLATE + 1])

    quoting: set[int] = set()
    for text in (email.text, "\n".join(each.text for each in email.attachments)):
        for passage in _passages(text):
            # Most passages are in none of the new mail, which is far quicker to search.
            if searched and not holding(passage, searched):
                continue
            if len(found := holding(passage, 0)) <= _BOILERPLATE:
                quoting.update(found)
    with matter.writing():
        pairs = [(each, number) for each in quoting - {number}]
        matter.run_many("INSERT OR IGNORE INTO quotes VALUES (?, ?)", pairs)
        matter.run("UPDATE emails SET quotes_searched = ? WHERE number = ?", [last, number])


def _untraced(matter: Matter) -> list[int]:
    return matter.column(
        "SELECT number FROM emails WHERE privileged = 1 AND quotes_searched < ?", [matter.size()]
    )


def _passages(text: str) -> Iterator[str]:
    """The text end to end in passages or, if long, its opening and an even spread of the rest."""
    every = [word for word in text.split() if words.has_word(word)]
    starts = list(range(0, len(every) - _SHORTEST_PASSAGE + 1, PASSAGE))
    half = _MOST_PASSAGES // 2
    for start in starts[:half] + starts[half :: max(1, len(starts) // half)]:
        start = max(0, min(start, len(every) - PASSAGE))
        yield " ".join(every[start : start + PASSAGE])
