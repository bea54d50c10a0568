"""A file that was dropped into a document, and shows there as an icon."""

import re

from sources.content import Content
from sources.documents.metafiles import add_picture
from sources.files.signatures import is_picture

# The wrapper gives its label, the path that it came from, a temporary path, and then its size.
_WRAPPER = re.compile(rb"(?s)\x02\0([^\0]*)\0([^\0]*)\0.{8}[^\0]*\0(.{4})")


def add_packaged(content: Content, data: bytes) -> None:
    if wrapper := _WRAPPER.match(data):
        name, path = (text.decode("cp1252", "replace") for text in wrapper.groups()[:2])
        content.add_note(path)
        end = wrapper.end() + int.from_bytes(wrapper[3], "little")
        content.add_unpacked(name, data[wrapper.end() : end])
    elif is_picture(data):
        add_picture(content, data)
    else:
        content.add_unpacked("", data)
