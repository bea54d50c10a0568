"""The scoring page's form, which people fill in by hand."""

import hashlib
import re

from pydantic import Field, field_validator
from starlette.exceptions import HTTPException

from service.scoring.schemas import Choices, UploadOptions

MOST_PERCENT = 50

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class PageOptions(UploadOptions):
    subject: str = ""
    text: str = ""
    percent: float | None = Field(None, gt=0, lt=100)
    """The slider: how much of ordinary mail to flag."""
    usual_percent: float | None = None
    """Where the slider began. It always has a value, and counts only once it is moved."""
    scored: str = ""
    """The `digest` of the text that the last check scored."""

    @field_validator("threshold", "cutoff", mode="before")
    @classmethod
    def _as_typed(cls, typed: str) -> str | None:
        number = typed.strip().replace("\N{MINUS SIGN}", "-")
        if "%" in number:
            raise HTTPException(
                422, "A cut-off or threshold is a plain number. For a percentage, use the slider."
            )
        if number and (not _NUMBER.fullmatch(number) or _THOUSANDS.fullmatch(number)):
            raise HTTPException(
                422, "Write a cut-off or threshold as a plain number, such as 0.5 or 1200."
            )
        return number.replace(",", ".") or None

    @property
    def slider_applies(self) -> bool:
        is_typed = self.threshold is not None or self.cutoff is not None
        return not is_typed and self.percent not in (None, self.usual_percent)

    @property
    def choices(self) -> Choices:
        if self.percent and self.slider_applies:
            return Choices(false_positive_rate=self.percent / 100, model=self.model)
        return super().choices

    @property
    def digest(self) -> str:
        words = f"{self.subject} {self.text}".split()
        return hashlib.sha256(" ".join(words).encode()).hexdigest()
