"""Mail that calls itself privileged, in a heading rather than a standard footer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from review.storage import footers, store
from review.storage.folding import words
from review.storage.matter import Matter
from sources.record import Email

PROGRESS = "legends_searched"

_LEGEND = re.compile(
    r"privileged? (and )?(\w+ly )?confidential|confidential (and )?(\w+ly )?privileged"
    r"|(attorney|atty|lawyer|solicitor|\ba) (c|client) (\w+ )?(privileged?|communications?)"
    r"|(attorneys?|atty|lawyers?|counsel)( s)? work ?product|work ?product (doctrine|privilege)"
    r"|(legal(ly)?|litigation)( professional| advice)? privileged?"
    r"|privileged (communication|legal|attorney|material|document|draft|memo)\w*"
    r"|(anticipation|contemplation) of litigation|(request|direction) of (legal )?counsel"
    r"|priv (and )?conf\b"
)
_IN_TITLE = re.compile(r"\bprivileged\b(?! to (be|have|join|work|announce|welcome)\b)")
_MISSPELT = ("priviledged", "privledged", "priveleged", "priveledged", "privilaged", "privleged")
_CANDIDATES = (
    'privileged OR privilege OR priv OR workproduct OR "work product" OR "of litigation" '
    'OR "of counsel" OR "of legal counsel" OR "client communication" OR "client communications" '
    'OR "p r i v i l" OR "w o r k p r o d u c t" OR "a t t o r n e y c l i e n t" '
    f"OR {' OR '.join(_MISSPELT)}"
)
_HINT = re.compile(r"(?i)priv|product|litigation|counsel|client")
_SPACED = re.compile(
    "(?i)"
    + "|".join(
        r"[\W_]{1,8}".join(word)
        for word in ("privileg", "priviledg", "workproduct", "attorneyclient")
    )
)
"""A heading with its letters spaced out. No footer is written so."""
_HEADING = frozenset(
    words(
        "a advice and anticipation at attorney attorneys atty by c client communication "
        "communications conf confidential contains contemplation copy counsel direction disclose "
        "distribute do doctrine document draft for forward fw fwd highly in information is lawyer "
        "legal legally litigation mail material memo memorandum message not note of only or "
        "prepared priv private privilege privileged product professional protected re request s "
        "settlement solicitor strictly subject the this to under work workproduct e email"
    )
)
_LABEL = re.compile(
    r"(?i)(^(x-[\w-]+|keywords|comments|sensitivity|classification):|msip_label_[\w-]+_name=)"
    r"(?P<value>[^;=]*)"
)
"""A header that classifies an email, or the name of a Microsoft sensitivity label."""
_HEADER = re.compile(r"(?i)[\s>]*(subject|to|cc|importance):")
_GREETING = re.compile(r"(?i)[\s>]*((\w+\W{1,3}){0,3}\w+ ?[,:-]+|(hi|hello|dear)\b.{0,30})\s*")
_LEAD = re.compile(r"[:,;\u2013\u2014]|\s-+\s")
_UNFINISHED = re.compile(r"(?i)\b(a|and|are|as|be|by|contains?|is|legally|of|or|the|to|under)$")
_WRAPPED = 55
"""A longer line may have been broken by the sender's program."""
_ALONE = (["privileged"], ["work", "product"])
_HEADING_SHARE = 0.7
_OPENING_WORDS = 30
_BATCH = 500


def behind(matter: Matter) -> bool:
    return bool(matter.setting(PROGRESS, 0) < matter.size())


def catch_up(matter: Matter) -> None:
    while behind(matter):
        with matter.snapshot():
            done, last = matter.setting(PROGRESS, 0), matter.size()
            numbers = matter.column(
                "SELECT rowid FROM words WHERE words MATCH ? AND rowid > ? ORDER BY rowid LIMIT ?",
                [_CANDIDATES, done, _BATCH],
            )
            revised = matter.setting("revised")
            headed = [[number] for number in numbers if legend(store.email(matter, number))]
        with matter.writing(durable=False):
            if (done, revised) == (matter.setting(PROGRESS, 0), matter.setting("revised")):
                matter.run_many(
                    "INSERT OR IGNORE INTO marks SELECT number, 'legend', '', 1 FROM emails "
                    "WHERE number = ?",
                    headed,
                )
                matter.set(PROGRESS, numbers[-1] if len(numbers) == _BATCH else last)


def legend(email: Email) -> str | None:
    """The words that head the email or one of its attachments, if any do."""
    titles = (email.subject, *(each.name for each in email.attachments))
    for title in titles:
        plain = _plain(title)
        if _IN_TITLE.search(plain) or _LEGEND.search(plain):
            return title
    texts = (email.text, *(each.text for each in email.attachments))
    for text in (*titles, *texts):
        if spaced := _SPACED.search(text):
            return spaced[0] + text[spaced.end() :].partition("\n")[0]
    return next(filter(None, map(_heading, filter(_HINT.search, texts))), None)


def in_labels(lines: Iterable[str]) -> str | None:
    """The first label in these lines of headers to call the email privileged.

    It counts even if a footer has the same words, since a footer is on all of a firm's mail.
    """
    for line in filter(_HINT.search, lines):
        for label in _LABEL.finditer(line):
            values = label["value"].split(",")
            if not footers.has_cue(words(label["value"])) and any(map(_is_heading, values)):
                return " ".join(words(label[0]))
    return None


def in_hidden(lines: Iterable[str], shown: Sequence[str]) -> str | None:
    """The first of the folded lines to have a legend which the shown words do not."""
    text = cache(lambda: _plain(" ".join(shown)))
    for line in lines:
        found = _LEGEND.search(_plain(line)) if _HINT.search(line) else _SPACED.search(line)
        if found and not footers.has_cue(line.split()) and found[0] not in text():
            return line
    return None


def _plain(text: str) -> str:
    return " ".join("privileged" if word in _MISSPELT else word for word in words(text))


def _heading(text: str) -> str | None:
    clauses = list(_clauses(text))
    for index, clause in enumerate(clauses):
        if not _HINT.search(clause):
            continue
        opens = _opens(clauses[max(0, index - 2) : index])
        if opens and (found := _in_opening(_plain(clause))):
            return found
        if footers.has_cue(words(clause)):
            continue
        # A footer may have such a heading of its own, but never opens the email.
        if opens or not _is_footer(clauses[index + 1 : index + 3]):
            lead = _LEAD.split(clause, maxsplit=1)[0]
            if found := next(filter(_is_heading, [*clause.splitlines(), lead]), None):
                return found.strip()
    return None


def _clauses(text: str) -> Iterator[str]:
    """The sentences, and the lines that stand by themselves with no full stop."""
    for paragraph in footers.PARAGRAPH.split(text):
        for sentence in footers.sentences(paragraph):
            held: list[str] = []
            for line in sentence.splitlines():
                if held and not _runs_on(held[-1], line):
                    yield "\n".join(held)
                    held = []
                if any(map(str.isalnum, line)):
                    held.append(line)
            if held:
                yield "\n".join(held)


def _runs_on(line: str, following: str) -> bool:
    is_wrapped = len(line) > _WRAPPED and line.isupper() == following.isupper()
    starts_small = following.lstrip("> \t(")[:1].islower()
    return not _HEADER.match(line) and bool(
        is_wrapped or starts_small or _UNFINISHED.search(line.rstrip()[-20:])
    )


def _opens(before: list[str]) -> bool:
    """Whether a message starts after these clauses, be it the email or one that it quotes."""
    if before and _GREETING.fullmatch(before[-1]):
        before = before[:-1]
    return not before or bool(_HEADER.match(before[-1]))


def _in_opening(plain: str) -> str | None:
    said = plain.split()
    found = _LEGEND.search(" ".join(said[:_OPENING_WORDS]))
    if found is None:
        return None
    before = plain[: found.start()].split()
    # "This email may be privileged" is a footer even there.
    is_footer = footers.has_cue(said) and (set(before) - _HEADING or "may be contained" in plain)
    return None if is_footer else found[0]


def _is_footer(clauses: list[str]) -> bool:
    """Whether a disclaimer starts here, with no word of the sender's own before it."""
    for said in map(words, clauses):
        if footers.has_cue(said):
            return True
        if sum(word in footers.STOCK for word in said) < _HEADING_SHARE * len(said):
            break
    return False


def _is_heading(line: str) -> bool:
    said = _plain(line).split()
    if said in _ALONE:
        return line.isupper() or line.istitle()
    if not _LEGEND.search(" ".join(said)):
        return False
    # Tables flatten mail into one line, where only the capitals are left of a heading.
    capitals = _plain(" ".join(word for word in line.split() if not word.islower()))
    return (
        said[0] == "subject"
        or sum(word in _HEADING for word in said) >= _HEADING_SHARE * len(said)
        or bool(_LEGEND.search(capitals))
    )
