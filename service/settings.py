"""What `mailsift serve` was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    model: Path | None = None
    matter: Path | None = None
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    threshold: float | None = None
    cutoff: float | None = None
    false_positive_rate: float | None = None
    allowed_hosts: tuple[str, ...] = ()
    api_key: str = field(default="", repr=False)
    sessions: Path | None = None
    """The file in which several workers share browser sessions."""
