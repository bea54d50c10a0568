"""The field types and limits that several of a matter's routes share."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Path
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from review.storage.requests import LAST_NUMBER, MOST_TAGS

LARGEST_ORDINAL = 10**9
"""No page or attachment has a larger number, and a far larger one would overflow SQLite."""

BlankIsNone = BeforeValidator(lambda value: None if value == "" else value)
"""A form sends a field that was left empty as the empty text."""

EmailName = Annotated[
    str,
    Path(description="A control number, or an original id with each slash written as %2F."),
    # The server leaves slashes and percent signs escaped until it has found the route.
    AfterValidator(lambda escaped: unquote(escaped)),
]
Ordinal = Annotated[int, Path(ge=1, le=LARGEST_ORDINAL)]
RequestNumbers = Annotated[list[int], Field(max_length=LAST_NUMBER)]
# A form sends the tags that an email has, those on offer, and one box of typed ones.
Tags = Annotated[list[Annotated[str, Field(max_length=2_000)]], Field(max_length=2 * MOST_TAGS + 1)]


class Closed(BaseModel):
    """A body that refuses an unknown field, so that nothing sent is silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
