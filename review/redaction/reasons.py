"""Why something is kept back. The other side sees the reason, so it is one of a fixed few."""

from enum import StrEnum


class Reason(StrEnum):
    PERSONAL = "personal"
    PRIVILEGED = "privileged"
    WORK_PRODUCT = "work-product"
    CONFIDENTIAL = "confidential"
    NOT_RESPONSIVE = "not-responsive"

    @classmethod
    def _missing_(cls, value: object) -> "Reason | None":
        name = "-".join(str(value).lower().replace("_", " ").split())
        name = "privileged" if name in ("privilege", "attorney-client") else name
        return next((each for each in cls if each.value == name), None)

    @property
    def shown(self) -> str:
        return self.replace("-", " ").capitalize()

    @property
    def is_privilege(self) -> bool:
        return self in (Reason.PRIVILEGED, Reason.WORK_PRODUCT)

    @property
    def label(self) -> str:
        """What stands in the place of redacted words."""
        return f"REDACTED: {self.shown}"
