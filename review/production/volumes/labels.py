"""The words that Mailsift itself puts on produced pages."""

import re

from review.production.rendering.renderer import APPENDIX
from review.redaction.reasons import Reason
from review.redaction.redactions import WITHHELD

AS_NATIVE = "Produced in native format"
NO_CONTENT = "This file was empty, or was not in the collected email"
UNREDACTABLE = "Withheld: it cannot be redacted"
WITHDRAWN = "Withdrawn: these numbers are no longer in use"
WITHHELD_NAME = f"[{WITHHELD}]"
NO_NAME = "(no name)"
BLANK = "This page was left blank by a redaction"
ATTACHMENTS = "Attachments"
HEADERS = {
    "FROM": "From",
    "TO": "To",
    "CC": "Cc",
    "BCC": "Bcc",
    "DATESENT": "Date",
    "SUBJECT": "Subject",
}


def withheld_as(reason: Reason) -> str:
    return f"Withheld: {reason.shown}"


_SAID = [AS_NATIVE, NO_CONTENT, UNREDACTABLE, WITHHELD_NAME, NO_NAME, BLANK, APPENDIX, "Appendix:"]
_SAID += [said for reason in Reason for said in (reason.label, withheld_as(reason))]
_SAID += [WITHDRAWN, *(f"{name}:" for name in (*HEADERS.values(), ATTACHMENTS))]
_NUMBERING = r"\(Columns \d+ to \d+ of \d+, by row\)|^\(\d+\)"


def between(text: str, *stamps: str) -> list[str]:
    """The pieces of a text that are the mail's own. A label may be wrapped like any words."""
    said = (r"\s+".join(map(re.escape, each.split())) for each in (*_SAID, *stamps) if each.strip())
    return re.split("|".join([*said, _NUMBERING]), text, flags=re.MULTILINE)
