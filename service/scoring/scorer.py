"""Which limits apply to a request: its own, else the service's, else the model's."""

from dataclasses import dataclass, replace

from models.model import Limits, Model
from service.problems import Refusal
from service.scoring.schemas import Choices
from service.settings import Settings


@dataclass(frozen=True)
class Scorer:
    """A model under the service's settings."""

    model: Model
    settings: Settings
    defaults: Limits
    """The limits of a request that chooses none."""

    @classmethod
    def of(cls, model: Model, settings: Settings) -> "Scorer":
        defaults = model.limits(settings.threshold, settings.cutoff, settings.false_positive_rate)
        return cls(model, settings, defaults)

    def limits(self, asked: Choices) -> Limits:
        """What a request chose comes before the service's settings."""
        if asked.get("model") not in (None, self.model.id):
            detail = f"The model that was asked for is not being served. {self.model.id} is."
            raise Refusal(409, detail, "model_mismatch")
        threshold, cutoff = asked.get("threshold"), asked.get("cutoff")
        if (rate := asked.get("false_positive_rate")) is not None:
            return self.model.limits(threshold, cutoff, rate)
        if threshold is None and cutoff is None:
            return self.defaults
        if threshold is None:
            return Limits(self.defaults.threshold, self.model.limits(cutoff=cutoff).cutoff)
        if cutoff is not None:
            return self.model.limits(threshold, cutoff)
        # The service's own cut-off must not leave a caller's threshold without effect.
        limits = self.model.limits(threshold)
        is_set = self.settings.cutoff is not None or self.settings.false_positive_rate is not None
        return replace(limits, cutoff=self.defaults.cutoff) if is_set else limits

    def rate(self, limits: Limits) -> float | None:
        """The share of non-responsive mail that passes the cut-off, if the model can tell."""
        calibration = self.model.calibration
        return calibration.scores.rate(limits.cutoff) if calibration else None
