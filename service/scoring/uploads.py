"""Reads a posted form's files into emails. It runs in a child process."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TypeVar

import orjson
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from service import problems
from service.capacity import MAX_EMAILS, MAX_OCR_PAGES, MAX_OCR_SECONDS, MAX_UPLOAD_TEXT, MIB
from service.scoring.page_form import PageOptions
from service.scoring.schemas import UploadOptions
from service.uploads import forms, ocr
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_upload
from sources.record import Email
from sources.tally import Tally

Options = TypeVar("Options", bound=UploadOptions)

_SIZE_OF_AN_EMPTY_EMAIL = 100
_COMMAND_LINE_OPTION = re.compile(r"--(text-column|id-column|columns|encoding)\b")


@dataclass
class Upload:
    options: UploadOptions
    emails: list[Email] = field(default_factory=list)
    size: int = 0
    """The work of scoring them, in characters."""
    not_mail: int = 0
    """Files inside archives that were left out."""

    def add(self, email: Email) -> None:
        self.emails.append(email)
        self.size += len(email.subject) + len(email.content) + _SIZE_OF_AN_EMPTY_EMAIL
        if len(self.emails) > MAX_EMAILS:
            raise problems.too_many_emails()
        if self.size > MAX_UPLOAD_TEXT:
            raise HTTPException(
                413,
                f"These files hold over {MAX_UPLOAD_TEXT // MIB} MiB of text. "
                "Split them, or use `mailsift score`.",
            )


def read_files(content_type: str, body: bytes, query: dict[str, str]) -> Upload:
    """The API's request: a form with files, or one message as the whole body."""
    if content_type.partition(";")[0].strip().lower() == "message/rfc822":
        fields: dict[str, str] = {}
        files = [("message.eml", body)]
    else:
        fields, files = forms.parts(content_type, body)
    if not files:
        raise HTTPException(422, f"files: Field required. {forms.HOW}")
    upload = Upload(_options(UploadOptions, query | fields))
    with ocr.for_upload(MAX_OCR_PAGES, MAX_OCR_SECONDS) as served:
        # Senders and dates take time to read, and a result shows neither.
        _add_files(upload, files, replace(served, headers=False))
    return upload


def read_page(content_type: str, body: bytes) -> Upload:
    """The page's form, which may hold a pasted email as well as files."""
    fields, files = forms.parts(content_type, body)
    form = _options(PageOptions, fields)
    upload = Upload(form)
    is_left_over = files and form.scored == form.digest
    has_text = (form.text + form.subject).strip() and not is_left_over
    if not (has_text or files):
        raise HTTPException(422, "Paste an email or choose a file first.")
    with ocr.for_upload(MAX_OCR_PAGES, MAX_OCR_SECONDS) as served:
        if has_text:
            # As a table's row it is decoded if it is raw MIME, just as on the command line. What
            # the form says of columns and encodings is about the files, and does not apply to it.
            row = {"id": "Pasted text", "subject": form.subject, "text": form.text}
            _add_file(upload, "pasted.jsonl", orjson.dumps(row), served)
        _add_files(upload, files, served)
    return upload


def _options(shape: type[Options], fields: dict[str, str]) -> Options:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise problems.invalid(error.errors()) from None


def _add_files(upload: Upload, files: forms.Files, served: ReadOptions) -> None:
    seen: Counter[str] = Counter()
    faults = []
    options = _read_options(served, upload.options)
    for given, content in files:
        # Ids are made from names, and files from different folders can share one.
        seen[given] += 1
        name = given if seen[given] == 1 else f"{seen[given]}/{given}"
        faults.append(_add_file(upload, name, content, options))
    if faults and all("for `id_column`" in fault for fault in faults):
        # No file has the column, so the fault is the request's.
        raise InputError(faults[0])


def _add_file(upload: Upload, name: str, content: bytes, options: ReadOptions) -> str:
    """Add the file's emails. If it gives none, add an unreadable one and return the reason."""
    before, tally, fault = len(upload.emails), Tally(), "no mail in this file"
    try:
        for email in read_upload(name, content, tally, options) if content.strip() else ():
            upload.add(email)
    except InputError as error:
        # The rows above a fault, such as an unclosed quote, may have been split wrongly too.
        del upload.emails[before:]
        fault = _in_fields(error)
    if len(upload.emails) > before:
        upload.not_mail += tally.not_mail
        return ""
    # Whoever sent this file took it for mail, so it must not vanish from the results.
    upload.add(Email(name, "", status="unreadable", reason=fault))
    return fault


def _read_options(served: ReadOptions, asked: UploadOptions) -> ReadOptions:
    try:
        b"a".decode(asked.encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        raise HTTPException(
            422, "encoding: Input should name an encoding, as cp1251 does"
        ) from None
    return replace(
        served,
        text_column=asked.text_column,
        id_column=asked.id_column,
        columns=tuple(asked.columns.split(",")) if asked.columns else None,
        encoding=asked.encoding,
    )


def _in_fields(error: InputError) -> str:
    """The reader's advice, with the form's fields in place of the command line's options."""
    return _COMMAND_LINE_OPTION.sub(lambda found: f"`{found[1].replace('-', '_')}`", str(error))
