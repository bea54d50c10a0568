"""Numbers and secrets that are usually redacted, found for a person to accept."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from review.redaction import detection, redactions
from review.storage import store
from review.storage.matter import Matter

_GAP = r"[ \xa0.\u2010-\u2015-]"
_CALLED = r"\b\.?(?:\s*(?:number|num|no|nbr|is|was|id)\b\.?|[\s:#=-])*+"
_DATE = r"\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|[a-z]{3,9}\.? \d{1,2},? \d{4}|\d{1,2} [a-z]{3,9} \d{4}"


@dataclass(frozen=True)
class Suggestion:
    text: str
    kind: str


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _is_social_security(text: str) -> bool:
    """No number is issued with a group of zeros. Those from 900 are taxpayers' numbers."""
    digits = _digits(text)
    return digits[:3] != "000" and digits[3:5] != "00" and digits[5:] != "0000"


def _is_card(text: str) -> bool:
    """The Luhn check."""
    digits = [int(digit) for digit in reversed(_digits(text))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    plain = text.replace(" ", "")
    return int("".join(str(int(each, 36)) for each in plain[4:] + plain[:4])) % 97 == 1


def _has_digits(text: str) -> bool:
    return len(_digits(text)) >= 5


def _is_no_word(text: str) -> bool:
    return not text.isalpha()


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_NUMBER = r"([a-z]{0,3}\d(?:[ .-]?\d){4,24}+)"
_KINDS: tuple[tuple[str, re.Pattern[str], Callable[[str], bool]], ...] = (
    (
        "Social Security number",
        _pattern(rf"(?<![\w-])(\d{{3}}({_GAP})\d\d\2\d{{4}})(?![\w-])"),
        _is_social_security,
    ),
    (
        "Social Security number",
        _pattern(rf"\b(?:ssn|ss|social security){_CALLED}(\d{{9}})\b"),
        _is_social_security,
    ),
    (
        "Card number",
        _pattern(
            r"(?<![\w.-])([2-6]\d{3}([ -]?)(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{4,5}))(?![\w@]|[.-]\d)"
        ),
        _is_card,
    ),
    (
        "Bank account (IBAN)",
        re.compile(r"\b([A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?)\b", re.ASCII),
        _is_iban,
    ),
    ("Account number", _pattern(rf"\b(?:account|acct|a/c){_CALLED}{_NUMBER}"), _has_digits),
    ("Routing number", _pattern(rf"\b(?:aba|routing|sort code){_CALLED}{_NUMBER}"), _has_digits),
    (
        "Taxpayer, passport or licence number",
        _pattern(rf"\b(?:f?ein|tin|tax|passport|driver'?s licen[cs]e){_CALLED}{_NUMBER}"),
        _has_digits,
    ),
    ("Date of birth", _pattern(rf"\b(?:dob|date of birth|born(?: on)?){_CALLED}({_DATE})"), bool),
    (
        "Password",
        _pattern(r"\b(?:password|passcode|passwd|pwd?|pin)(?: is\b|\s*[:=])+[ \t]*(\S{3,39}\w)"),
        _is_no_word,
    ),
)


def open_in(matter: Matter, number: int) -> list[Suggestion]:
    """The suggestions for a family, less what is redacted or withheld already."""
    email, own = store.email(matter, number), redactions.of(matter, number)
    files = zip(email.attachments, redactions.digests(matter, number), strict=True)
    texts = detection.texts_of(email)
    texts += [f"{each.name}\n{each.text}" for each, digest in files if not own.withheld(digest)]
    found: dict[str, Suggestion] = {}
    for each in _suggested(own.finder.redacted("\n".join(texts))):
        found.setdefault(each.text, each)
    return list(found.values())


def _suggested(text: str) -> Iterator[Suggestion]:
    """A number that is of two kinds comes twice, the surer kind first."""
    for kind, pattern, is_valid in _KINDS:
        for found in pattern.finditer(text):
            if is_valid(found[1]):
                yield Suggestion(found[1], kind)
