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
    if content_type.partition(";")[0].strip().lower() == "message/rfc822":
        return _read([("message.eml", body)], _options(UploadOptions, query))
    fields, files = forms.parts(content_type, body)
    if not files:
        raise HTTPException(422, f"files: Field required. {forms.HOW}")
    return _read(files, _options(UploadOptions, query | fields))


def read_page(content_type: str, body: bytes) -> Upload:
    """The page's form, which may hold a pasted email as well as files."""
    fields, files = forms.parts(content_type, body)
    options = _options(PageOptions, fields)
    is_stale = files and options.scored == options.digest
    if (options.text + options.subject).strip() and not is_stale:
        # As a table's row it is decoded if it is raw MIME, just as on the command line.
        row = {"id": "Pasted text", "subject": options.subject, "text": options.text}
        files.insert(0, ("pasted.jsonl", orjson.dumps(row)))
    if not files:
        raise HTTPException(422, "Paste an email or choose a file first.")
    return _read(files, options)


def _options(shape: type[Options], fields: dict[str, str]) -> Options:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise problems.invalid(error.errors()) from None


def _read(files: forms.Files, asked: UploadOptions) -> Upload:
    upload = Upload(asked)
    seen: Counter[str] = Counter()
    faults: list[str] = []
    with ocr.for_upload(MAX_OCR_PAGES, MAX_OCR_SECONDS) as served:
        options = _read_options(served, asked)
        for given, content in files:
            # Ids are made from names, and files from different folders can share one.
            seen[given] += 1
            name = given if seen[given] == 1 else f"{seen[given]}/{given}"
            if fault := _add_file(upload, name, content, options):
                # Whoever sent this file took it for mail, so it must not vanish from the results.
                upload.add(Email(name, "", status="unreadable", reason=fault))
                faults.append(fault)
    if len(faults) == len(files) and all("for `id_column`" in fault for fault in faults):
        # No file has the column, so the fault is the request's.
        raise InputError(faults[0])
    return upload


def _add_file(upload: Upload, name: str, content: bytes, options: ReadOptions) -> str | None:
    """Add the file's emails, or else say why there are none."""
    before, tally = len(upload.emails), Tally()
    try:
        for email in read_upload(name, content, tally, options) if content.strip() else ():
            upload.add(email)
    except InputError as error:
        # The rows above a fault, such as an unclosed quote, may have been split wrongly too.
        del upload.emails[before:]
        return _in_fields(error)
    if len(upload.emails) == before:
        return "no mail in this file"
    upload.not_mail += tally.not_mail
    return None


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
