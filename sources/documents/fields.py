"""The words in Word's fields, Excel's formulas, links and the names of shapes.

The old binary formats, the XML ones and RTF all have these, and share this code.
"""

import re
from urllib.parse import unquote_to_bytes

from sources.content import Content, Picture
from sources.text.headers import decode_base64

# These fields hold no words of the author's: only switches, formats and the names of bookmarks.
_COMPUTED = re.compile(
    r"(?i)\s*(PAGE|NUMPAGES|SECTION\w*|PAGEREF|REF|NOTEREF|STYLEREF|TOC|SEQ|SYMBOL|EMBED|SHAPE"
    r"|(CREATE|SAVE|PRINT|EDIT)?(DATE|TIME)|FILENAME|FORM\w+|AUTONUM\w*|LISTNUM|ADVANCE)\b"
)
_LINK = re.compile(r'(?i)\s*(?:HYPERLINK|INCLUDE\w+)\s+(?:"([^"]*)"|([^\s\\]\S*))?')
_SWITCH = re.compile(r'\\l\s+"[^"]*"|\\t\s+"[^"]*"|\\\*\s*\w+|(?<!\S)\\\w(?!\S)|"')
_LITERAL = re.compile(r'"((?:[^"]|"")*)"')
_AUTOMATIC_NAME = re.compile(
    r"(?s)_.*|[^\d]{1,40} \d+|(?i:image|frame|shape|table|object|section|page|graphics?|control"
    r"|text|check|dropdown|slide|sheet|OLE_LINK|rId|ct)\d+|Print_Area|Print_Titles"
)
_PROMPT = re.compile(
    r"(Click (icon )?|Drag picture )to (edit|add|move|place).{0,40}"
    r"|(Second|Third|Fourth|Fifth|Sixth|Seventh) (Outline )?[lL]evel"
    r"|<(number|header|footer|date/time)>|\u2039#\u203a"
)
_DATA_URI = re.compile(r"(?is)\s*data:([^,]{0,200}),(.*)")


def note_field(content: Content, instruction: str) -> None:
    """A field shows its result. Its instruction may hold a link, an index entry or a prompt."""
    if link := _LINK.match(instruction):
        add_target(content, (link[1] or link[2] or "").replace("\\\\", "\\"))
        content.add_note(_SWITCH.sub(" ", instruction[link.end() :]))
    elif not _COMPUTED.match(instruction):
        content.add_note(_SWITCH.sub(" ", instruction), "Field")


def note_formula(content: Content, formula: str) -> None:
    """A formula shows one result, and may hold the words of others, or a link."""
    for literal in _LITERAL.findall(formula):
        content.add_note(literal.replace('""', '"'))


def note_name(content: Content, name: str) -> None:
    """Note the name of a shape, a bookmark or a range, if a person chose it."""
    if not _AUTOMATIC_NAME.fullmatch(name):
        content.add_note(name)


def note_lines(content: Content, text: str) -> None:
    """Note each line once, for text that repeats on every page or slide."""
    for line in re.split(r"[\t\n]", without_prompts(text)):
        content.add_note(line)


def without_prompts(text: str) -> str:
    """The text without a template's own lines, such as "Click to edit Master title style"."""
    return "\n".join(line for line in text.split("\n") if not _PROMPT.fullmatch(line.strip()))


def add_target(content: Content, target: str) -> None:
    """Note where a link leads. A data: address is itself a file, and is read as one."""
    if not (found := _DATA_URI.match(target)):
        content.add_link(target)
        return
    kind, data = found[1].lower(), unquote_to_bytes(found[2])
    if kind.endswith("base64"):
        data = decode_base64(data)
    if kind.startswith("image/") and "svg" not in kind:
        content.count_part()
        content.pictures.append(Picture(data, "inline"))
    elif "font" not in kind:
        content.add_unpacked("embedded.html" if "html" in kind else "", data)
