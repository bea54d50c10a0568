"""Invitations and contact cards."""

import re

from sources.content import Content
from sources.headers import decode_base64


def add_calendar(content: Content, text: str) -> None:
    """RFC 5545: an invitation's lines are folded in the middle of words."""

    lines = []
    for line in re.sub(r"\r?\n[ \t]", "", text).splitlines():
        name, _, value = line.partition(":")
        if re.match(r"(?i)(ATTACH|PHOTO|LOGO);.*ENCODING=B", name):
            content.count_part()
            content.add_file("", decode_base64(value.encode()), inline=name[0] not in "Aa")
        else:
            lines.append(re.sub(r"\\[nN]", "\n", line))
    content.add_text("\n".join(lines))
