"""Where the paths in a load file lead: below its folder, or to its volume's text and natives.

Vendors deliver VOL001/DATA/VOL001.dat beside VOL001/TEXT and VOL001/NATIVES, and start its paths
from the volume or from above it. Nothing else outside the load file's folder is ever opened.
"""

import re
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from sources import limits
from sources.errors import UnreadableError
from sources.files.streams import too_large

SUFFIXES = (".dat", ".csv")
DATA_FOLDER = re.compile(r"data?|load[ _-]?files?", re.IGNORECASE)
_FILES_FOLDER = re.compile(
    r"((full|extracted|ocr)[ _-]?)?(text|txt|ocr|native)s?([ _-]?files)?\d*", re.IGNORECASE
)
OUTSIDE_FOLDER = "the path leaves the load file's folder"


class Place(NamedTuple):
    folder: PurePath
    parts: list[str]

    @property
    def key(self) -> str:
        """Load files are written on Windows, where letter case does not count."""
        return self.folder.joinpath(*self.parts).as_posix().lower()


def places(folder: PurePath, written: str) -> list[Place]:
    """What a path may mean in a load file that lies in `folder`, the likeliest first."""
    parts = [part for part in re.split(r"[\\/]", written) if part not in ("", ".")]
    if not parts or "\0" in written:
        return []
    is_relative = ".." not in parts and ":" not in written and not re.match(r"\\\\|/", written)
    found = [Place(folder, parts)] if is_relative else []
    volume = folder.parent if DATA_FOLDER.fullmatch(folder.name) else folder
    for index, part in enumerate(parts[:-1]):
        above, below = [each.lower() for each in parts[:index]], parts[index:]
        from_above = above[-1:] == [volume.name.lower()]
        from_volume = volume != folder and above in ([], [".."])
        is_plain = ".." not in below and ":" not in "".join(below)
        if (from_above or from_volume) and is_plain and _FILES_FOLDER.fullmatch(part):
            found.append(Place(volume, below))
    return found


def read_beside(load_file: str, written: str) -> bytes:
    """The file on disk that a path in this load file names."""
    own = Path(load_file).parent
    found = places(own, written)
    if not found:
        raise UnreadableError(OUTSIDE_FOLDER)
    for folder, parts in found:
        path = Path(folder)
        bounds = path if path == own else path / _spelled(path, parts[0])
        for part in parts:
            path /= _spelled(path, part)
            if not path.resolve().is_relative_to(bounds):
                raise UnreadableError(OUTSIDE_FOLDER)
        if path.is_file():
            if path.stat().st_size > limits.MESSAGE_BYTES:
                raise too_large()
            return path.read_bytes()
    raise UnreadableError("no such file")


def _spelled(folder: Path, name: str) -> str:
    """The name in the letter case that the folder has it in."""
    if (folder / name).exists() or not folder.is_dir():
        return name
    return _spellings(folder, folder.stat().st_mtime_ns).get(name.lower(), name)


@lru_cache(maxsize=8)
def _spellings(folder: Path, _changed: int) -> dict[str, str]:
    return {path.name.lower(): path.name for path in folder.iterdir()}
