"""How far each lead's latest upload has come. The matter holds it, so any worker can answer."""

import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from review.storage.matter import Matter, open_matter
from service.matter.uploading.reader import Outcome

_SILENT_SECONDS = 60


class Upload(BaseModel):
    state: Literal["reading", "finished", "interrupted"] = "reading"
    emails: int = Field(default=0, description="Read so far, duplicates too.")
    bytes_read: int = 0
    size: int = Field(description="Of all its files, in bytes.")
    outcomes: list[Outcome] = Field(default=[], description="What became of each file.")
    at: float = Field(default=0, description="When this was last true, in Unix time.")


def save(path: Path, reviewer: str, upload: Upload) -> None:
    upload.at = time.time()
    with open_matter(path) as matter, matter.writing(durable=False):
        matter.set(_setting(reviewer), upload.model_dump())


def latest(matter: Matter, reviewer: str) -> Upload | None:
    saved = matter.setting(_setting(reviewer))
    upload = Upload.model_validate(saved) if saved else None
    if upload and upload.state == "reading" and time.time() > upload.at + _SILENT_SECONDS:
        upload.state = "interrupted"
    return upload


def take(matter: Matter, reviewer: str) -> Upload | None:
    """The latest upload, which is forgotten if it has ended, so that a page reports it once."""
    upload = latest(matter, reviewer)
    if upload and upload.state != "reading":
        with matter.writing(durable=False):
            matter.set(_setting(reviewer), None)
    return upload


def _setting(reviewer: str) -> str:
    return f"upload by {reviewer}"
