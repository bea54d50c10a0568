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
    "Mentions counsel: {}": "SELECT term FROM mentions WHERE email = e.number",
    "In the thread of privileged {}": _KIN.format("emails p", "p.thread = e.thread"),
    "A near-duplicate of privileged {}": _KIN.format("emails p", "p.near = e.near"),
    "Shares a passage with privileged {}": _KIN.format(
        "quotes q CROSS JOIN emails p ON p.number = q.quoted", "q.email = e.number"
    ),
    "Shares an attachment with privileged {}": _KIN.format(
        "attachments a CROSS JOIN attachments b USING (digest) "
        "CROSS JOIN emails p ON p.number = b.email",
        # A logo has no text and was read whole.
        "a.email = e.number AND (a.text != '' OR a.status != 'ok')",
    ),
    "Not read whole, so counsel may be in the rest": (
        "SELECT '' FROM counsel WHERE e.status != 'ok' LIMIT 1"
    ),
}

AWAITING = f"(e.privileged IS NULL AND ({' OR '.join(f'EXISTS ({t})' for t in _TIES.values())}))"
"""SQL that holds for an email `e` which is marked for a check that nobody has made."""


def marks(matter: Matter, number: int) -> list[str]:
    """Why the email is marked for a check, in words that quote no mail."""
    reasons = []
    for reason, tie in _TIES.items():
        found = matter.value(f"SELECT ({tie}) FROM emails e WHERE e.number = ?", [number])
        if found is not None:
            reasons.append(
                reason.format(control_number(found) if isinstance(found, int) else found)
            )
    return reasons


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
    email = store.email(matter, number)
    quoting: set[int] = set()
    for text in (email.text, "\n".join(each.text for each in email.attachments)):
        for passage in _passages(text):
            found = matter.column(
                "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?",
                [words.phrase(passage), _BOILERPLATE + 1],
            )
            if len(found) <= _BOILERPLATE:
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
