"""Sets text in pages with Typst. `typeset` runs in an isolated process."""

import json
import os
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

from review.production.rendering import pages
from review.production.rendering.blocks import Block
from review.production.rendering.pages import Pages
from sources.errors import UnreadableError

MOST_CHARACTERS = 2_000_000

_PROBE = b'#set text(font: "DejaVu Sans Mono")\n#text(sys.inputs.text)'


def typeset(blocks: list[Block], wide: bool = False) -> Pages:
    """A character that no font has is written as its code, as in [U+1FAE0]."""
    source = json.dumps({"blocks": blocks, "wide": wide}, ensure_ascii=False)
    if len(source) > MOST_CHARACTERS:
        raise UnreadableError(f"its text is past the limit of {MOST_CHARACTERS:,} characters")
    undrawn = "" if source.isascii() else "".join(_undrawn(sorted(set(source))))
    if undrawn:
        source = source.translate({ord(each): f"[{code(each)}]" for each in undrawn})
    pdf = _compiler().compile(sys_inputs={"document": source}, pdf_tags=False)
    return Pages(pdf, pages.count(pdf), undrawn, is_typeset=True)


def code(character: str) -> str:
    return f"U+{ord(character):04X}"


_drawable: dict[str, bool] = {}


def _undrawn(characters: list[str]) -> list[str]:
    _probe([each for each in characters if not each.isascii() and each not in _drawable])
    return [each for each in characters if not _drawable.get(each, True)]


def _probe(characters: list[str]) -> None:
    """Find out which can be drawn. Only in PDF/A is a missing character an error to Typst."""
    import typst

    if not characters:
        return
    try:
        inputs = {"text": " ".join(characters)}
        typst.compile(
            _PROBE, font_paths=_fonts(), sys_inputs=inputs, pdf_standards="a-2b", timestamp=0
        )
    except typst.TypstError:
        if len(characters) == 1:
            _drawable[characters[0]] = False
        else:
            _probe(characters[::2])
            _probe(characters[1::2])
    else:
        # What a private character means depends on the sender's font, which is not here.
        _drawable.update({each: unicodedata.category(each) != "Co" for each in characters})


@cache
def _fonts() -> Any:
    # Each core has a process already, so Typst's own threads would only compete.
    os.environ["RAYON_NUM_THREADS"] = "1"
    import typst

    return typst.Fonts()


@cache
def _compiler() -> Any:
    fonts = _fonts()
    import typst

    return typst.Compiler(Path(__file__).with_name("document.typ"), font_paths=fonts)
