"""A file that is one record: a message in any format, or a document that the user named."""

import re

from sources.documents.kinds import OLE, TNEF, message_reader
from sources.files.origin import Origin
from sources.headers import looks_like_message
from sources.messages.attachments import attach_file
from sources.messages.drafts import Budget, Draft
from sources.messages.mime import add_message, read_message
from sources.options import ReadOptions
from sources.record import Email


def read_mail_file(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    """A file that is known to be an email, by its content or its place."""
    if origin.name.lower().endswith(".emlx") and (length := re.match(rb"(\d{1,10}) *\n", data)):
        # Apple Mail puts the message's length before it, and its own notes after.
        data = data[length.end() : length.end() + int(length[1])]
    if data.startswith((OLE, TNEF)):
        return read_any_file(data, origin, options)
    return read_message(data, origin, options)


def read_any_file(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    draft = Draft(Budget(options))
    with draft.guarded():
        add = message_reader(origin.name, data)
        if add is add_message or looks_like_message(data):
            return read_message(data, origin, options)
        if add:
            add(draft, data)
        else:
            attach_file(draft, origin.name, data)
            if all(file.status == "unreadable" for file in draft.attachments) and not draft.texts:
                draft.faults.append("not an email")
    return draft.email(origin)
