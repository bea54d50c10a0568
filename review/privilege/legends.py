"""Mail that calls itself privileged, in a heading rather than a standard footer."""

import re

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
_CANDIDATES = (
    'privileged OR privilege OR priv OR workproduct OR "work product" OR "of litigation" '
    'OR "of counsel" OR "of legal counsel" OR "client communication" OR "client communications"'
)
_HINT = re.compile(r"(?i)priv|product|litigation|counsel|client")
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
    for title in (email.subject, *(each.name for each in email.attachments)):
        said = words(title)
        if "privileged" in said or _LEGEND.search(" ".join(said)):
            return title
    texts = (email.text, *(each.text for each in email.attachments))
    return next(filter(None, map(_heading, texts)), None)


def _heading(text: str) -> str | None:
    paragraphs = [each for each in footers.PARAGRAPH.split(text) if any(map(str.isalnum, each))]
    for index, paragraph in enumerate(paragraphs):
        if not _HINT.search(paragraph):
            continue
        # A footer may have such a heading of its own, but never opens the email.
        following = words(" ".join(paragraphs[index : index + 2]))
        titles_footer = index > 0 and footers.has_cue(following[:40])
        for position, sentence in enumerate(footers.sentences(paragraph)):
            opens = index == position == 0
            if found := _in_sentence(sentence, opens, titles_footer):
                return found
    return None


def _in_sentence(sentence: str, opens: bool, titles_footer: bool) -> str | None:
    said = words(sentence)
    has_cue = footers.has_cue(said)
    if opens and (found := _LEGEND.search(" ".join(said[:_OPENING_WORDS]))):
        before = " ".join(said)[: found.start()].split()
        # "This email may be privileged" is a footer even there.
        if not has_cue or not ({"may", "might"} & set(before) or set(before) - _HEADING):
            return found[0]
    if titles_footer or (has_cue and footers.is_disclaimer(said)):
        return None
    for line in sentence.splitlines():
        if _is_heading(line):
            return line.strip()
    return None


def _is_heading(line: str) -> bool:
    said = words(line)
    if said in _ALONE:
        return line.isupper() or line.istitle()
    plain = " ".join(said)
    found = _LEGEND.search(plain)
    if found is None:
        return False
    # Tables flatten mail into one line, where only the capitals are left of a heading.
    capitals = " ".join(words(" ".join(word for word in line.split() if not word.islower())))
    return (
        said[0] == "subject"
        or sum(word in _HEADING for word in said) >= _HEADING_SHARE * len(said)
        or bool(_LEGEND.search(capitals))
    )
