"""Marks the emails that may be of one family, but could not be joined for certain."""

from review.storage.control_numbers import FORM, control_number, current_number
from review.storage.matter import Matter

_CAUTION = "Family: {} may be of one family with it"


def caution_about(number: int) -> str:
    """What marks an email for a privilege check, if it stays apart from this possible relative."""
    return _CAUTION.format(control_number(number))


def mark_again(matter: Matter, privileged: int, since: int) -> None:
    """A family is withheld together, so a privileged email calls for a new check of these."""
    caution = caution_about(privileged)
    sql = "SELECT email FROM marks WHERE detail = ? AND kind = 'caution'"
    relatives = set(matter.column(sql, [caution]))
    sql = "SELECT detail FROM marks WHERE email = ? AND kind = 'caution' AND detail LIKE ?"
    for detail in matter.column(sql, [privileged, _CAUTION.format("%")]):
        relatives |= {current_number(matter, int(each)) for each in FORM.findall(detail)}
    found = f"{caution}, and was found privileged by a reviewer"
    matter.run_many(
        "REPLACE INTO marks SELECT number, 'caution', ?, ? FROM emails WHERE number = ?",
        ((found, since, each) for each in relatives - {None, privileged}),
    )
