"""Invitations (RFC 5545) and contact cards (RFC 6350), whose lines are folded inside words."""

import binascii
import re

from sources.content import Content
from sources.documents.fields import add_target
from sources.text.charsets import decode
from sources.text.headers import decode_base64

# A colon between quotes belongs to a parameter.
_PROPERTY = re.compile(r'((?:[^:"]++|"[^"]*+")*+):(.*)', re.DOTALL)
_DECORATION = ("PHOTO", "LOGO")


def add_calendar(content: Content, text: str) -> None:
    lines: list[str] = []
    source = iter(re.split(r"\r?\n", re.sub(r"(?<!=)(?<!=\r)\r?\n[ \t]", "", text)))
    for line in source:
        parts = [line]
        is_quoted = "QUOTED-PRINTABLE" in line.partition(":")[0].upper()
        # In quoted-printable a line that ends in = goes on, indented or not.
        while is_quoted and parts[-1].endswith("=") and (more := next(source, None)) is not None:
            parts.append(more)
        if line[:1] in (" ", "\t") and lines:
            lines[-1] += line[1:]
        else:
            lines.append("\n".join(parts))
    content.add_text("\n".join(filter(None, (_shown(content, line) for line in lines))))


def _shown(content: Content, line: str) -> str:
    """The line as a person would read it. A file encoded in it is attached instead."""
    if not (found := _PROPERTY.match(line)):
        return line
    name, value = found.groups()
    if re.search(r"(?i);(ENCODING=)?(B|BASE64)(;|$)", name):
        if not name.upper().startswith("KEY"):
            content.count_part()
            file = re.search(r'(?i)FILENAME="?([^;"]*)', name)
            inline = name.upper().startswith(_DECORATION)
            content.add_file(file[1] if file else "", decode_base64(value.encode()), inline=inline)
        return ""
    if value.startswith("data:"):
        add_target(content, value.replace("\\", ""))
        return ""
    if "QUOTED-PRINTABLE" in name.upper():
        charset = re.search(r"(?i)CHARSET=([\w-]+)", name)
        value = decode(binascii.a2b_qp(value.encode()), charset[1] if charset else None)
    return f"{name}:" + re.sub(r"\\([nN,;\\])", lambda m: "\n" if m[1] in "nN" else m[1], value)
