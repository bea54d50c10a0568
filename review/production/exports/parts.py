"""The parts of an export. The command line imports this before it knows that it will run."""

from enum import StrEnum


class Part(StrEnum):
    PRODUCTION = "production"
    CSV = "csv"
    OVERLAY = "overlay"
    PRIVILEGE_LOG = "privilege-log"
    SERVED_LOG = "served-log"
    REPORT = "report"
    TRAINING = "training"
    AUDIT_LOG = "audit-log"


USUAL = tuple(part for part in Part if part != Part.TRAINING)
"""The training table holds privileged text, so it is written only for someone who asks for it."""

DESCRIPTIONS = {
    Part.PRODUCTION: "The responsive emails not withheld, as .eml with a full load file",
    Part.CSV: "Every decision, with a row for each original id",
    Part.OVERLAY: "The same as a Concordance overlay, for your review platform",
    Part.PRIVILEGE_LOG: "What is withheld and why, with no body text",
    Part.SERVED_LOG: "The privilege log for the other side, as a workbook and a PDF",
    Part.REPORT: "How the review was done, with every validation",
    Part.TRAINING: "The decisions with their text, privileged mail too, for mailsift train",
    Part.AUDIT_LOG: "Who changed what and when, with the earlier value",
}
