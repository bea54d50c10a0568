"""The model being served, replaced when a sound new one appears in its folder."""

import asyncio
from pathlib import Path

from models.bundle import load_model
from service.operations import metrics
from service.problems import log, trace
from service.scoring.scorer import Scorer
from service.settings import Settings
from sources.errors import InputError

_POLL_SECONDS = 0.5


class LiveModel:
    """A request reads `current` once, so its whole reply comes from one model."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        self._settings = settings
        self._loaded = self._files()
        self.current = Scorer.of(load_model(folder), settings)

    async def watch(self) -> None:
        previous = self._loaded
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            files = await asyncio.to_thread(self._files)
            # A folder that is still being copied into is left to settle.
            if files != self._loaded and files == previous:
                self._loaded = files
                await asyncio.to_thread(self._reload)
            previous = files

    def _files(self) -> dict[str, tuple[int, int, int]]:
        """Every file counts, since a copy by hand can put the manifest in place first."""
        try:
            found = {path.name: path.stat() for path in self._folder.iterdir()}
        except OSError:
            return {}
        return {name: (file.st_ino, file.st_size, file.st_mtime_ns) for name, file in found.items()}

    def _reload(self) -> None:
        try:
            scorer = Scorer.of(load_model(self._folder), self._settings)
        except Exception as error:
            cause = str(error) if isinstance(error, InputError | OSError) else trace(error)
            log.warning("Still serving model %s. %s", self.current.model.id, cause)
            metrics.model_changes.labels("refused").inc()
            return
        if scorer.model.id != self.current.model.id:
            self.current = scorer
            log.info("Now serving model %s.", scorer.model.id)
            metrics.model_changes.labels("taken").inc()
