"""Trains a model in this process."""

from models.model import Model
from sources.record import Email
from training.mail import gather
from training.settings import Settings
from training.train import train


def fit(emails: list[Email], **options) -> Model:
    """On words alone."""
    settings = Settings(**options)
    return train(gather(emails, settings), settings)
