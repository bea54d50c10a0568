"""A file that is one record: a message in any format, or a document that the user named."""

import re

from sources.documents import attach_file, message_reader
from sources.drafts import Budget, Draft
from sources.options import ReadOptions
from sources.origin import Origin
from sources.record import Email


def read_single(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    from sources.mime import add_message, read_message

    if origin.name.lower().endswith(".emlx") and (length := re.match(rb"(\d{1,10}) *\n", data)):
        data = data[length.end() : length.end() + int(length[1])]
    add = message_reader(origin.name, data)
    if add is add_message:
        return read_message(data, origin, options)
    draft = Draft(Budget(options.originals))
    with draft.guarded():
        if add:
            add(draft, data)
        else:
            attach_file(draft, origin.name, data)
            if draft.attachments[0].status == "unreadable" if draft.attachments else False:
                draft.faults.append("the file is not an email")
    return draft.email(origin)
