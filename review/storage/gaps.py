"""The sources that hold mail which the matter lacks."""

from dataclasses import dataclass

from review.storage.matter import Matter


@dataclass(frozen=True)
class Gap:
    path: str
    fault: str
    dismissed: str | None
    """A lead's reason for going on without that mail."""

    def __str__(self) -> str:
        return f"{self.path} {self.fault}"


def every(matter: Matter) -> list[Gap]:
    unlisted = "SELECT path, 'could not be listed whole', dismissed FROM unlisted"
    unfinished = (
        "SELECT path, 'was not added to its end', dismissed FROM sources WHERE NOT finished"
    )
    return [
        Gap(*row) for sql in (unlisted, unfinished) for row in matter.run(f"{sql} ORDER BY rowid")
    ]


def standing(matter: Matter) -> list[str]:
    """Any of these blocks a claim about the whole collection."""
    return [str(gap) for gap in every(matter) if gap.dismissed is None]


def dismissed(matter: Matter) -> list[str]:
    return [f"{gap} (dismissed: {gap.dismissed})" for gap in every(matter) if gap.dismissed]
