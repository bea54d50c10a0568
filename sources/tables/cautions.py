"""Cells that speak against sending a row out, such as "Privileged: Yes"."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from sources.tables.sheets import Header, plain_name

_GROUND = (
    r"priv(?!at|ac|ad|é\b)|(attorney|atty|solicitor|lawyer)[\W_]*client|work[\W_]*prod"
    r"|legal[\W_]*advice|with[\W_]*h?[eo]ld|h[eo]ld[\W_]*back|redact|claw(ed)?[\W_]*back"
    r"|(do[\W_]*not|don.?t|not[\W_]*(to|for))[\W_]*(produc|disclos|releas)|sequester"
    r"|common[\W_]*interest|joint[\W_]*defen[cs]e|\b(a[/-]?cp?|a?wp|dnp|lpp)\b"
)
_NAMES_GROUND = re.compile(_GROUND, re.IGNORECASE)
_DENIED = re.compile(rf"\b(not|non|no|un)[\W_]*({_GROUND})\w*", re.IGNORECASE)
_PERMITS = re.compile(r"(is|to|ok(to)?|for|may)?(produce|producible|disclose|disclosable)")
_TAGS = re.compile(
    r"tag(?!e)|designat|coding|codes?$|issue|confidential|categor|label|status|treatment|flag"
    r"|disposition|decision|determination|classification|sensitivity|responsive|review|marking"
    r"|note|comment|remark|reason|basis|production|legend|endorsement"
)
_NO = {"no", "n", "false", "f", "0", "00", "none", "na", "null", "nil", "nein", "non"}
_NO |= {"notapplicable", "produce", "produced", "produceinfull", "producedinfull"}
_YES = {"yes", "y", "true", "t", "1", "x", "produce", "produced"}
_SHOWN = 80

Rule = Callable[[str], str]
"""What a cell says against its row, if anything."""


@lru_cache(maxsize=1024)
def rule_for(column: str) -> Rule | None:
    """How to judge the cells of a column with this name, if they can give a caution at all."""
    spaced = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", column)
    if _DENIED.match(spaced) or _PERMITS.fullmatch(plain_name(column)):
        return _unless_yes
    if _NAMES_GROUND.search(spaced):
        return _unless_no
    return _grounds if _TAGS.search(plain_name(column)) else None


def cautions(header: Header, cells: list[str], columns: tuple[int, ...]) -> Iterator[str]:
    for column in columns:
        rule, value = rule_for(header[column]), cells[column].strip()
        if rule and value and (said := rule(value)):
            # Semicolons divide one caution from the next when they are written out.
            yield " ".join(f"{header[column]}: {said[:_SHOWN]}".replace(";", ",").split())


@lru_cache(maxsize=1024)
def _unless_no(value: str) -> str:
    is_no = re.sub(r"[\s./_-]", "", value).casefold() in _NO or not value.strip("-\u2013\u2014")
    return "" if is_no or _DENIED.fullmatch(value) else value


def _unless_yes(value: str) -> str:
    return "" if value.casefold() in _YES or _DENIED.fullmatch(value) else value


def _grounds(value: str) -> str:
    tags = (tag.strip() for tag in re.split(r"[;,|\n]", value.replace("_", " ")))
    return ", ".join(tag for tag in tags if _NAMES_GROUND.search(_DENIED.sub("", tag)))
