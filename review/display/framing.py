"""Sanitised HTML as the whole page of a sandboxed frame, with the review's highlights in it."""

import re
from dataclasses import dataclass
from html import escape, unescape

from review.display.bodies import STYLE
from review.display.highlights import Highlight, Highlights

# nh3 writes every attribute in double quotes, and every other `<` as an entity.
_TAG = re.compile(r'(<(?:[^">]|"[^"]*")*+>)')
_STYLE = re.compile(r'^(<\w+(?: [\w-]+="[^"]*")*?) style="([^"]*)"')
_WITHIN_A_WORD = re.compile(r"</?(a|b|code|del|em|i|ins|s|span|strike|strong|sub|sup|tt|u)\b")
_SCREEN_STYLE = (
    "html{overflow:auto hidden}html:not([data-fitted]){overflow:auto}"
    "body{display:flow-root;padding:3px}body>div>:first-process{margin-top:0}"
    "mark{background:#ffe58f;color:#000}a[title]{color:#17598c;cursor:help}"
    # A blank cell must be seen to be one, even in a table that was sent with no lines.
    "table:has(>*>tr+tr>*+*):not(:has(table,img)){border-collapse:collapse}"
    ":where(table:has(>*>tr+tr>*+*):not(:has(table,img))) :is(td,th)"
    "{padding:2px 6px;border:1px solid #c9ccd1}"
)


@dataclass(frozen=True)
class Frame:
    page: str
    text: str
    """What a reader can see in it."""


def framed(html: str, highlight: Highlight, nonce: str) -> Frame:
    """A frame inherits its page's policy, which allows one style sheet and no style attribute."""
    pieces = _TAG.split(html)
    plain = [
        ("" if _WITHIN_A_WORD.match(piece) else "\n") if place % 2 else unescape(piece)
        for place, piece in enumerate(pieces)
    ]
    # Highlights are found in the whole text, since one word may stand in two styles.
    highlights = Highlights("".join(plain), highlight)
    classes: dict[str, int] = {}

    def as_class(found: re.Match[str]) -> str:
        return f'{found[1]} data-style="{classes.setdefault(found[2], len(classes))}"'

    start = 0
    for place, text in enumerate(plain):
        if place % 2:
            pieces[place] = _STYLE.sub(as_class, pieces[place])
        else:
            runs = highlights.pieces(start, start + len(text))
            pieces[place] = "".join(
                f"<mark>{escape(t)}</mark>" if hit else escape(t) for t, hit in runs
            )
        start += len(text)
    # The attribute is doubled to outweigh the rules above, as the sender's own style would.
    rules = "".join(f'[data-style][data-style="{n}"]{{{style}}}' for style, n in classes.items())
    policy = f"default-src 'none'; img-src data:; style-src 'nonce-{nonce}'; form-action 'none'"
    page = (
        f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<style nonce="{nonce}">{STYLE}{_SCREEN_STYLE}{rules}</style>'
        f'<body dir="auto">{"".join(pieces)}'
    )
    return Frame(page, highlights.text)
