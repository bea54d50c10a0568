"""Every picture comes here, whether it was attached, shown in a body or part of a document."""

from sources import limits
from sources.content import SCANNED, Content, Picture


def read_pictures(content: Content) -> None:
    """A picture may hold words, so one that is not read is a fault unless it is decoration."""
    for picture in content.pictures:
        if may_be_decoration(picture) and (content.texts or picture.place == "inline"):
            content.has_logos = True
        else:
            content.faults.append(SCANNED)
    content.pictures.clear()


def may_be_decoration(picture: Picture) -> bool:
    """Some programs send every picture inline. A fax is a small TIFF, a screenshot a wide PNG."""
    data = picture.data
    if picture.place == "attached" or picture.page is not None or not data:
        return False
    if data.startswith(b"\x89PNG"):
        width, height = int.from_bytes(data[16:20]), int.from_bytes(data[20:24])
        if min(width, height) > limits.LOGO_PIXELS:
            return False
    return len(data) <= limits.LOGO_BYTES and not data.startswith((b"II", b"MM"))
