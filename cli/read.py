"""`mailsift read`: the mail as the models see it."""

import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.reading import Sources, printable, reading, with_read_options
from sources.options import ReadOptions

if TYPE_CHECKING:
    from sources.record import Email

# JSON allows these raw, but terminals obey some and line readers split at others.
_UNSAFE = "[\x80-\x9f\u2028\u2029]"


@with_read_options
def read(
    sources: Sources,
    not_mail: Annotated[
        bool, typer.Option("--not-mail", help="List the files that are left out, instead.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Print one JSON line an email, as the models see it."""
    import json

    from sources.reader import find_not_mail, read_emails

    if not_mail:
        for source in find_not_mail(sources, options):
            typer.echo(printable(source))
        return
    with reading(sources, bar=not sys.stdout.isatty()) as tally:
        for email in read_emails(sources, options, tally):
            line = json.dumps(_shown(email), ensure_ascii=False)
            if not line.isascii():
                line = re.sub(_UNSAFE, lambda found: json.dumps(found[0])[1:-1], line)
            sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def _shown(email: "Email") -> dict[str, Any]:
    return {
        "id": email.id,
        "source": email.source,
        "status": email.status,
        "reason": email.reason,
        "custodian": email.custodian,
        "from": email.sender,
        "to": email.to,
        "cc": email.cc,
        "bcc": email.bcc,
        "date": email.date.isoformat() if email.date else None,
        "raw_date": email.raw_date,
        "message_id": email.message_id,
        "references": email.references,
        "subject": email.subject,
        "text": email.text,
        "attachments": [
            {"name": each.name, "status": each.status, "reason": each.reason, "text": each.text}
            | {"ocr": each.ocr}
            | ({"row_id": each.id} if each.id else {})
            for each in email.attachments
        ],
        "attached_to": email.attached_to or None,
        "cautions": email.cautions,
        "id_given": email.id_given,
        "custodian_given": email.custodian_given,
    }
