"""A .msg or winmail.dat file as a MIME message, for whatever shows or produces mail."""

from sources.content import Budget, Content
from sources.files.signatures import OLE, TNEF
from sources.options import DEFAULTS
from sources.outlook.eml import item_as_eml
from sources.outlook.msg import read_msg
from sources.outlook.tnef import read_tnef


def as_eml(data: bytes) -> bytes | None:
    """None if it is another kind of file, or if any of it would be lost."""
    if not data.startswith((OLE, TNEF)):
        return None
    content, eml = Content(Budget(DEFAULTS)), None
    with content.guarded():
        eml = item_as_eml(content, (read_msg if data.startswith(OLE) else read_tnef)(content, data))
    return None if content.faults else eml
