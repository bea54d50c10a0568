"""Which emails need a person's privilege check before they may be produced."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from review.privilege import counsel
from review.storage import groups, log, store, words
from review.storage.matter import Matter
from review.storage.numbers import control_number

PASSAGE = 10
"""So many words in a row, shared with a privileged email, count as quoting it."""
_SHORTEST_PASSAGE = 5
_MOST_PASSAGES = 40
_BOILERPLATE = 100
"""A passage in more emails than this is a signature or a disclaimer."""

# Each finds what ties the email `e` to privilege. They are worked out when asked, never stored,
# so that no order of adding mail, naming counsel and deciding can leave one out.
_KIN = "{} WHERE p.privileged = 1 AND p.number != e.number AND {}"
_TIES = {
    "In the thread of": _KIN.format("emails p", "p.thread = e.thread"),
    "A near-duplicate of": _KIN.format("emails p", "p.near = e.near"),
    "Shares a passage with": _KIN.format(
        "quotes q CROSS JOIN emails p ON p.number = q.quoted", "q.email = e.number"
    ),
    "Shares an attachment with": _KIN.format(
        "attachments a CROSS JOIN attachments b USING (digest) "
        "CROSS JOIN emails p ON p.number = b.email",
        # A logo has no text and was read whole.
        "a.email = e.number AND (a.text != '' OR a.status != 'ok')",
    ),
}
_MENTIONS = "mentions WHERE email = e.number"
_NOT_WHOLE = "counsel WHERE e.status != 'ok'"
_UNREAD = "not read whole"
_NAMED_TIES = 3

# "Not privileged" clears the causes that the email has then, which `checked` lists as JSON.
# Another lawyer, or another privileged email, needs a new check.
_CHECKED = "(SELECT value FROM json_each(e.checked))"
# A thread can hold hundreds, and a search of the text is far quicker than parsing it for each.
_NEW_TIE = """NOT instr(e.checked, printf('"MS%07d"', p.number))"""
_UNCHECKED = [
    f"{_MENTIONS} AND term NOT IN {_CHECKED}",
    f"{_NOT_WHOLE} AND '{_UNREAD}' NOT IN {_CHECKED}",
    *(f"{tie} AND {_NEW_TIE}" for tie in _TIES.values()),
]
AWAITING = "(e.privileged IS NOT 1 AND ({}))".format(
    " OR ".join(f"EXISTS (SELECT 1 FROM {each})" for each in _UNCHECKED)
)
"""SQL that holds for an email `e` which is marked for a check that nobody has made."""


@dataclass(frozen=True)
class Marks:
    """Why an email is marked for a check."""

    terms: list[str]
    unread: bool
    ties: dict[str, list[int]]
    """The privileged emails that it is tied to in each way, the latest to be decided first."""

    @property
    def privileged(self) -> set[int]:
        return {number for numbers in self.ties.values() for number in numbers}

    @property
    def causes(self) -> str:
        """What a check saves as `checked`."""
        numbers = map(control_number, sorted(self.privileged))
        return json.dumps([*self.terms, *[_UNREAD] * self.unread, *numbers])

    @property
    def names(self) -> list[str]:
        """The words to highlight: a mailbox without its domain, a domain without its ending."""
        return [re.sub(r"@.*|\.[a-z]+$", "", term) for term in self.terms]

    @property
    def lines(self) -> list[str]:
        """In words that quote no mail."""
        lines = [f"Mentions counsel: {term}" for term in self.terms]
        for way, numbers in self.ties.items():
            named = ", ".join(map(control_number, numbers[:_NAMED_TIES]))
            more = len(numbers[_NAMED_TIES:])
            lines.append(f"{way} privileged {named}" + (f" and {more:,} more" if more else ""))
        return lines + ["Not read whole, so counsel may be in the rest"] * self.unread


def awaiting(matter: Matter, number: int) -> bool:
    return bool(matter.value(f"SELECT {AWAITING} FROM emails e WHERE e.number = ?", [number]))


def marks(matter: Matter, number: int) -> Marks:
    def found(what: str, source: str, order: str = "1") -> list[Any]:
        rows = f"emails e CROSS JOIN {source} AND e.number = ?"
        return matter.column(f"SELECT DISTINCT {what} FROM {rows} ORDER BY {order}", [number])

    terms, unread = found("term", _MENTIONS), found("status", _NOT_WHOLE)
    latest = "(SELECT max(number) FROM log WHERE email = p.number AND field = 'privileged') DESC"
    ties = {way: found("p.number", tie, latest) for way, tie in _TIES.items()}
    return Marks(terms, bool(unread), {way: numbers for way, numbers in ties.items() if numbers})


def marked_since(matter: Matter, found: Marks, version: int) -> bool:
    """Whether some of these marks may be newer than what a reviewer saw."""
    return (
        bool(found.terms or found.unread) and log.changed_since(matter, version, None, "counsel")
    ) or any(log.changed_since(matter, version, each, "privileged") for each in found.privileged)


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
