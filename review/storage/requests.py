"""A matter's numbered requests, and the tags that its reviewers are offered."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from review.errors import ConflictError
from review.storage import log, samples
from review.storage.matter import Matter
from sources.errors import InputError
from sources.text.charsets import valid

LAST_NUMBER = 99
LONGEST_TEXT = 5_000
LONGEST_TAG = 40
MOST_TAGS = 30
"""The limit both for one email and for the tags that reviewers are offered."""
USUAL_TAGS = ("hot", "confidential")

_NUMBERED = re.compile(
    r"(?:request\s+(?:for\s+production\s+)?(?:no\.?\s*)?)?([0-9]{1,3})\s*[.):](?![0-9])\s*(.*)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:any and )?(?:all )?(?:documents|communications|emails)(?: (?:and|or) \w+)? "
    r"(?:concerning|regarding|about|relat(?:ing|ed) to|that relate to|that) (?:the )?(?=\S)",
    re.IGNORECASE,
)


def every(matter: Matter) -> dict[int, str]:
    return dict(matter.setting("requests", []))


def gist(text: str) -> str:
    """The request without its stock opening words, for places that show only a few."""
    return text[found.end() :] if (found := _PREAMBLE.match(text)) else text


def numbered(lines: Iterable[str], among: Mapping[int, str], after: int = 0) -> dict[int, str]:
    """The requests `among`, with one more for each line.

    A line like `3. Text` gets that number. Any other gets the next free number above `after`.
    """
    given: dict[int, str] = {}
    plain = []
    for line in filter(None, map(_tidy, lines)):
        if not (found := _NUMBERED.fullmatch(line)):
            plain.append(line)
        elif int(found[1]) in given:
            raise InputError(f"Two requests have the number {int(found[1])}.")
        else:
            given[int(found[1])] = found[2]
    requests = {**among, **given}
    for text in plain:
        if text not in requests.values():
            requests[max([after, *requests]) + 1] = text
    return requests


def replace(matter: Matter, reviewer: str, requests: Mapping[int, str]) -> None:
    """Make these the requests. One that emails are coded to can be reworded, but not removed."""
    requests = {number: _tidy(requests[number]) for number in sorted(requests)}
    for number, text in requests.items():
        if not 1 <= number <= LAST_NUMBER:
            raise InputError(f"Requests are numbered from 1 to {LAST_NUMBER}, not {number}.")
        if not 0 < len(text) <= LONGEST_TEXT:
            raise InputError(f"Request {number} needs 1 to {LONGEST_TEXT:,} characters of text.")
    with matter.writing():
        earlier = every(matter)
        for number in earlier.keys() - requests.keys():
            _check_unused(matter, number)
        action = log.begin(matter, reviewer, "setup")
        for number in sorted(earlier.keys() | requests.keys()):
            if earlier.get(number) != requests.get(number):
                action.record(None, f"request {number}", earlier.get(number), requests.get(number))
        matter.set("requests", list(requests.items()))


def check_known(matter: Matter, numbers: Iterable[int]) -> None:
    if unknown := set(numbers) - every(matter).keys():
        raise InputError(f"This matter has no request {min(unknown)}.")


def offered_tags(matter: Matter) -> list[str]:
    return list(matter.setting("tags", USUAL_TAGS))


def offer_tags(matter: Matter, reviewer: str, names: Iterable[str]) -> None:
    """Reviewers get a box to tick for each of these, and may still type any other."""
    tags = checked_tags(names)
    with matter.writing():
        if tags != (earlier := offered_tags(matter)):
            matter.set("tags", tags)
            action = log.begin(matter, reviewer, "setup")
            action.record(None, "tags", ", ".join(earlier), ", ".join(tags))


def checked_tags(names: Iterable[str]) -> list[str]:
    """The tags in lower case and without repeats. A comma or a semicolon separates two."""
    parts = (_tidy(part) for name in names for part in re.split("[,;\n]", name))
    tags = list(dict.fromkeys(unicodedata.normalize("NFC", tag.lower()) for tag in parts if tag))
    if len(tags) > MOST_TAGS:
        raise InputError(f"Give at most {MOST_TAGS} tags.")
    if any(len(tag) > LONGEST_TAG or not tag.isprintable() or '"' in tag for tag in tags):
        raise InputError(f"A tag has at most {LONGEST_TAG} printable characters, and no quotes.")
    return tags


def _tidy(text: str) -> str:
    return " ".join(valid(text).split())


def _check_unused(matter: Matter, number: int) -> None:
    # Whether a sampled email was coded to it must not show, so the answer is no for them all.
    if samples.current(matter):
        raise ConflictError("A request cannot be removed while a sample is open.")
    sql = "SELECT count(*) FROM codes WHERE kind = 'request' AND value = ?"
    if coded := matter.value(sql, [str(number)]):
        raise ConflictError(
            f"Request {number} cannot be removed while emails are coded to it ({coded:,} now). "
            "It can be reworded."
        )
