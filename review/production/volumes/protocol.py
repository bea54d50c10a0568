"""The ESI protocol: how volumes are numbered, imaged and described. The matter remembers it."""

import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from review.production.volumes.bates import Range
from review.production.volumes.formats import Format
from review.storage import folding, log
from review.storage.matter import Matter
from sources.errors import InputError
from sources.text.charsets import decode

FIELDS = (
    *("BEGBATES", "ENDBATES", "BEGATTACH", "ENDATTACH", "PARENTBATES", "CUSTODIAN"),
    *("ALLCUSTODIANS", "FROM", "TO", "CC", "BCC", "SUBJECT", "DATESENT", "TIMEZONE", "FILENAME"),
    *("PAGECOUNT", "MD5HASH", "CONFIDENTIALITY", "REDACTED", "REQUESTS", "TEXTPATH", "NATIVEPATH"),
)
LONGEST_FILE = 65_536

_ESSENTIAL = ("BEGBATES", "TEXTPATH", "NATIVEPATH")
_EYES_ONLY = "ATTORNEYS' EYES ONLY"
_LEGENDS = {
    "confidential": "CONFIDENTIAL",
    "highly confidential": "HIGHLY CONFIDENTIAL",
    "attorneys' eyes only": _EYES_ONLY,
    "aeo": _EYES_ONLY,
}
_PREFIX = re.compile(r"[A-Za-z](?:[A-Za-z0-9_-]{0,28}[A-Za-z_-])?")


class Protocol(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    prefix: str | None = None
    padding: Annotated[int, Field(ge=3, le=12)] = 7
    start: Annotated[int, Field(ge=1, lt=10**12)] = 1
    """The first number, for a matter that goes on from an earlier production."""
    format: Format = Format.PDF
    fields: dict[str, str | Literal[False]] = {}
    """New names for fields of the load file. False drops one."""
    legends: dict[str, str] = {}
    """Legends by tag, besides the usual ones. An empty legend turns a usual one off."""

    @field_validator("prefix")
    @classmethod
    def _check_prefix(cls, prefix: str | None) -> str | None:
        if prefix is not None and not _PREFIX.fullmatch(prefix):
            raise ValueError(
                "must be up to 30 letters, digits, - and _, "
                "start with a letter and not end in a digit"
            )
        return prefix

    @field_validator("format", mode="before")
    @classmethod
    def _any_case(cls, name: object) -> object:
        return name.lower() if isinstance(name, str) else name

    @field_validator("fields")
    @classmethod
    def _check_fields(cls, fields: dict[str, str | bool]) -> dict[str, str | bool]:
        fields = {field.upper(): name for field, name in fields.items()}
        for field, name in fields.items():
            if field not in FIELDS:
                raise ValueError(f"has no {field}; there are {', '.join(FIELDS)}")
            if not name and field in _ESSENTIAL:
                raise ValueError(f"cannot drop {field}, without which no volume loads")
            if isinstance(name, str) and not (name.isprintable() and len(name) <= 100):
                raise ValueError(f"must name {field} in one line of up to 100 characters")
        names = [str(name).casefold() for field in FIELDS if (name := fields.get(field, field))]
        if len(set(names)) < len(names):
            raise ValueError("gives two fields one name")
        return fields

    @field_validator("legends")
    @classmethod
    def _check_legends(cls, legends: dict[str, str]) -> dict[str, str]:
        for tag, legend in legends.items():
            is_latin = legend.encode("cp1252", "replace").decode("cp1252") == legend
            if not (is_latin and legend.isprintable() and len(legend) <= 100):
                raise ValueError(
                    f"must give {tag!r} one line of up to 100 Western European letters"
                )
        return legends

    @property
    def columns(self) -> dict[str, str]:
        """The load file's fields, with the name that each goes by."""
        return {field: name for field in FIELDS if (name := self.fields.get(field, field))}

    @property
    def every_legend(self) -> dict[str, str]:
        return _LEGENDS | self.legends

    def after(self, earlier: "Protocol") -> "Protocol":
        """This protocol in place of the earlier one, whose prefix is kept unless this names one."""
        return self.changed(prefix=self.prefix or earlier.prefix)

    def range(self, first: int, last: int) -> Range:
        if last >= 10**self.padding:
            raise InputError(f"The numbers no longer fit the protocol's padding of {self.padding}.")
        return Range(self.prefix or "", self.padding, first, last)

    def legend(self, tags: Collection[str]) -> str:
        if not tags:
            return ""
        legends = {_plain(tag): legend for tag, legend in self.every_legend.items()}
        chosen = (legend for tag, legend in legends.items() if tag in map(_plain, tags) and legend)
        return " - ".join(dict.fromkeys(chosen))

    def changed(self, **settings: Any) -> "Protocol":
        given = {name: value for name, value in settings.items() if value is not None}
        return _validated(self.model_dump() | given)


def parsed(content: bytes) -> Protocol:
    if len(content) > LONGEST_FILE:
        raise InputError(f"A protocol file may be at most {LONGEST_FILE:,} bytes.")
    try:
        settings = tomllib.loads(decode(content))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f'The protocol is not TOML, such as prefix = "ABC": {error}.') from None
    if not settings:
        raise InputError("The protocol file sets nothing.")
    return _validated(settings)


def of(matter: Matter) -> Protocol:
    return Protocol.model_validate(matter.setting("protocol", {}))


def remember(matter: Matter, reviewer: str, protocol: Protocol) -> None:
    with matter.writing():
        if (earlier := of(matter)) != protocol:
            matter.set("protocol", protocol.model_dump(mode="json"))
            values = (each.model_dump_json() for each in (earlier, protocol))
            log.begin(matter, reviewer, "setup").record(None, "protocol", *values)


def _validated(settings: Mapping[str, object]) -> Protocol:
    try:
        return Protocol.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        where, said = ".".join(map(str, first["loc"][:2])), first["msg"]
        if first["type"] == "extra_forbidden":
            known = ", ".join(Protocol.model_fields)
            raise InputError(f"A protocol has no setting {where!r}. It has: {known}.") from None
        said = said.removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"The protocol's {where} {said}.") from None


def _plain(tag: str) -> str:
    return "".join(folding.words(tag))
