"""What the privilege log calls an attachment. The words are ours, so none of its name shows."""

from review.production.rendering.kinds import Kind, kind_of, office_suffix
from sources.dispatch.kinds import message_parser
from sources.files.origin import suffix_of
from sources.record import Attachment

_KINDS = {Kind.PDF: "PDF", Kind.PICTURE: "picture", Kind.SPREADSHEET: "spreadsheet"}
_SUFFIXES = {
    "document": ".doc .docx .odt .rtf .wpd",
    "presentation": ".ppt .pptx .pps .odp",
    "drawing": ".odg .vsd .vsdx .dwg",
    "spreadsheet": ".xls .xlsx .xlsm .ods .csv",
    "PDF": ".pdf",
    "picture": ".jpg .jpeg .png .gif .tif .tiff .bmp .heic .svg",
    "email": ".eml .msg",
    "web page": ".htm .html .mht",
    "calendar entry": ".ics",
    "contact card": ".vcf",
    "archive": ".zip .7z .rar .tar .gz .tgz .bz2",
    "sound recording": ".mp3 .wav .m4a .wma",
    "video": ".mp4 .mov .avi .wmv .mpg .mpeg",
    "text file": ".txt",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def described(attachment: Attachment) -> str:
    """Its bytes decide if they can, and otherwise a well-known suffix does."""
    data, kind = attachment.original, kind_of(attachment)
    if data and message_parser(attachment.name, data):
        return "Attachment (email)"
    suffix = (data and office_suffix(data)) or suffix_of(attachment.name)
    said = _KINDS.get(kind) or _BY_SUFFIX.get(suffix)
    if not said and data and kind is Kind.TEXT:
        said = "text file"
    return f"Attachment ({said})" if said else "Attachment"
