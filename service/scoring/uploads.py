"""Reads a posted form's files into emails. It runs in a child process."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import orjson
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from service import forms, ocr, problems
from service.capacity import MAX_EMAILS, MAX_OCR_PAGES, MAX_OCR_SECONDS, MAX_UPLOAD_TEXT, MIB
from service.scoring.schemas import PageOptions, UploadOptions
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_upload
from sources.record import Email
from sources.tables.columns import NoTextColumnError
from sources.tally import Tally

Options = TypeVar("Options", bound=UploadOptions)

_SIZE_OF_AN_EMPTY_EMAIL = 100
_COMMAND_LINE_OPTION = re.compile(r"--(text-column|id-column|columns|encoding)\b")


@dataclass(frozen=True)
class Upload:
    emails: list[Email]
    options: UploadOptions
    size: int
    """The work of scoring them, in characters."""
    not_mail: int
    """Files inside archives that were left out."""


def read_files(content_type: str, body: bytes, query: dict[str, str]) -> Upload:
    fields, files = forms.parts(content_type, body)
    if not files:
        raise HTTPException(422, f"files: Field required. {forms.HOW}")
    return _read(files, _options(UploadOptions, query | fields))


def read_page(content_type: str, body: bytes) -> Upload:
    """The page's form, which may hold a pasted email as well as files."""
    fields, files = forms.parts(content_type, body)
    options = _options(PageOptions, fields)
    if not (options.text + options.subject).strip():
        if not files:
            raise HTTPException(422, "Paste an email or choose a file first.")
        return _read(files, options)
    # As a table's row it is decoded if it is raw MIME, just as on the command line.
    row = {"id": "Pasted text", "subject": options.subject, "text": options.text}
    return _read(files, options, read_upload("pasted.jsonl", orjson.dumps(row), None, ocr.chosen()))


def _options(shape: type[Options], fields: dict[str, str]) -> Options:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise problems.invalid(error.errors()) from None


def _read(files: forms.Files, options: UploadOptions, pasted: Iterable[Email] = ()) -> Upload:
    tally = Tally()
    emails: list[Email] = []
    size = 0
    with ocr.for_upload(MAX_OCR_PAGES, MAX_OCR_SECONDS) as served:
        for email in chain(pasted, _emails(files, served, options, tally)):
            emails.append(email)
            size += len(email.subject) + len(email.content) + _SIZE_OF_AN_EMPTY_EMAIL
            if len(emails) > MAX_EMAILS:
                raise problems.too_many_emails()
            if size > MAX_UPLOAD_TEXT:
                raise HTTPException(
                    413,
                    f"These files hold over {MAX_UPLOAD_TEXT // MIB} MiB of text. "
                    "Split them, or use `mailsift score`.",
                )
    return Upload(emails, options, size, tally.not_mail)


def _emails(
    files: forms.Files, served: ReadOptions, asked: UploadOptions, tally: Tally
) -> Iterator[Email]:
    options = replace(
        served,
        text_column=asked.text_column,
        id_column=asked.id_column,
        columns=tuple(asked.columns.split(",")) if asked.columns else None,
        encoding=asked.encoding,
    )
    seen: Counter[str] = Counter()
    for given, content in files:
        # Ids are made from names, and files from different folders can share one.
        seen[given] += 1
        name = given if seen[given] == 1 else f"{seen[given]}/{given}"
        own, reason = Tally(), "no mail in this file"
        try:
            yield from read_upload(name, content, own, options) if content.strip() else ()
        except NoTextColumnError as error:
            reason = _in_fields(error)
        except InputError as error:
            raise InputError(_in_fields(error)) from None
        if own.emails:
            tally += own
        else:
            # Whoever sent this file took it for mail, so it must not vanish from the results.
            yield Email(name, "", status="unreadable", reason=reason)


def _in_fields(error: InputError) -> str:
    """The reader's advice, with the form's fields in place of the command line's options."""
    return _COMMAND_LINE_OPTION.sub(lambda found: f"`{found[1].replace('-', '_')}`", str(error))
