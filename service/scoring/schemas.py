"""The bodies of requests and replies.

Requests are typed dictionaries, which pydantic fills from JSON in one pass. Replies are written
by orjson from plain results; their models here describe them, and a test holds them to it.
"""

from typing import Annotated, NotRequired

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, with_config
from typing_extensions import TypedDict

from models.card import Method
from service.capacity import MAX_EMAILS
from sources.record import Status

_STRICT = ConfigDict(extra="forbid", strict=True, cache_strings="keys")

Threshold = Annotated[
    FiniteFloat | None,
    Field(description="The error past which an email is an outlier. Default: the service's."),
]
Cutoff = Annotated[
    FiniteFloat | None,
    Field(description="The score past which an email is flagged. Default: the service's."),
]
Rate = Annotated[
    Annotated[float, Field(gt=0, lt=1)] | None,
    Field(description="Sets both limits to flag this share of non-responsive mail, such as 0.05."),
]
Pin = Annotated[
    str | None, Field(description="A model's id. The reply is 409 if another is being served.")
]
Explain = Annotated[bool, Field(description="Add `terms` to each result.")]
_Batch = Field(max_length=MAX_EMAILS, fail_fast=True, description="Results come in this order.")


@with_config(_STRICT)
class PostedEmail(TypedDict):
    text: Annotated[str, Field(description="The body as plain text, not raw MIME.")]
    subject: NotRequired[Annotated[str | None, Field(description="The subject line.")]]
    id: NotRequired[
        Annotated[str | int | None, Field(description="Given back as text. Default: its place.")]
    ]


@with_config(_STRICT)
class LabelledEmail(PostedEmail):
    responsive: Annotated[
        bool | int | str | None,
        Field(description="true/false, 1/0, yes/no or responsive/non-responsive; null if unknown."),
    ]


class Choices(TypedDict, total=False):
    threshold: Threshold
    cutoff: Cutoff
    false_positive_rate: Rate
    model: Pin


@with_config(_STRICT)
class ScoreRequest(Choices):
    emails: Annotated[list[PostedEmail], _Batch]
    explain: NotRequired[Explain]


@with_config(_STRICT)
class EvaluateRequest(Choices):
    emails: Annotated[list[LabelledEmail], _Batch]


class UploadOptions(BaseModel, extra="forbid"):
    threshold: Threshold = None
    cutoff: Cutoff = None
    false_positive_rate: Rate = None
    model: Pin = None
    explain: Explain = False
    text_column: str | None = Field(None, description="A table's text, if not email, text or body.")
    id_column: str | None = Field(None, description="A table's ids, if not id.")
    columns: str | None = Field(None, description="`A,B,...`, for a table with no header row.")
    encoding: str | None = Field(None, description="Of tables, if not Unicode or Windows-1252.")

    @property
    def choices(self) -> Choices:
        return Choices(
            threshold=self.threshold,
            cutoff=self.cutoff,
            false_positive_rate=self.false_positive_rate,
            model=self.model,
        )


class Result(BaseModel, extra="forbid"):
    id: str = Field(description="The caller's id, else one made from the email's place.")
    status: Status = Field(description="`partial` or `unreadable` if content could not be read.")
    reason: str | None = Field(description="Why the status is not `ok`.")
    reconstruction_error: float = Field(description="The autoencoder's sum of squared errors.")
    outlier: bool = Field(description="The error is past the threshold.")
    score: float = Field(description="Higher means read first. It is not a probability.")
    flagged: bool = Field(description="Read it: the score is past the cut-off, or it is not `ok`.")
    percentile: float | None = Field(
        description="The share of unseen non-responsive mail that scores lower, from 0 to 100. "
        "Null for an unreadable email, and from a model of format 1."
    )
    terms: list[str] = Field([], description="With `explain`: the words that weigh most.")


class _Served(BaseModel):
    model: str = Field(description="The model's id, which changes when the model does.")
    method: Method = Field(description="What gives the score.")
    threshold: float = Field(description="The threshold in use.")
    cutoff: float = Field(description="The cut-off in use.")
    false_positive_rate: float | None = Field(
        description="The rate that set both, if one did: the nearest that the model can place."
    )


class ScoreReply(_Served, extra="forbid"):
    results: list[Result] = Field(description="One for each email, in order.")


class FilesReply(ScoreReply):
    not_mail: int = Field(description="Files inside archives that were left out as not mail.")


class ModelReply(_Served, extra="allow"):
    """With the rest of the model's card: its settings, training counts, loss history and notes."""

    false_positive_rate: float | None = Field(
        description="The service's rate, if it has one. Else that of the threshold in training."
    )
    bottleneck: int = Field(description="Units in the autoencoder's narrowest layer.")
    vocabulary: int = Field(description="Terms that the autoencoder knows.")


class _Ranking(BaseModel, extra="allow"):
    auc: float | None = Field(description="Area under the ROC curve; null with one class only.")


class Report(BaseModel, extra="allow"):
    """As in report.json, which also holds intervals, curves and the confusion matrix."""

    autoencoder: _Ranking | None = Field(None, description="The error as a ranking.")
    ranker: _Ranking | None = Field(None, description="The score, where there is a ranker.")
    baselines: dict[str, _Ranking] | None = Field(None, description="`length`: longest first.")


class Problem(BaseModel):
    detail: str = Field(description="One line that names the cause and quotes no mail.")
    code: str = Field(description="A name for the kind of error, which will not change.")
