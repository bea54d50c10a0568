"""The methods report: how the review was done, and every validation of it."""

from functools import partial
from importlib.metadata import version

import numpy as np
from markupsafe import Markup

from reports.charts import Axis, Series, line_chart
from reports.page import templates
from review.reporting import progress, recall_wording, scope_wording
from review.storage import log, timezone
from review.storage.matter import Matter


def render(matter: Matter, status: progress.Status, waived_by: str | None = None) -> str:
    reviewers = matter.run(
        "SELECT reviewer, via = 'import' AS imported, via = 'bulk' AS in_bulk, "
        "count(*) AS decisions FROM log "
        "WHERE field = 'responsive' AND undoes IS NULL GROUP BY 1, 2, 3 ORDER BY 4 DESC"
    ).fetchall()
    waivers = matter.run("SELECT reviewer, at FROM log WHERE field = 'waiver'").fetchall()
    waivers += [{"reviewer": waived_by, "at": log.now()}] * bool(waived_by)
    corrections = matter.run(
        "SELECT * FROM log WHERE email IS NULL "
        "AND field IN ('source removed', 'custodian', 'gap dismissed') ORDER BY number"
    ).fetchall()
    return (
        templates("review")
        .get_template("methods.html")
        .render(
            name=matter.path.stem,
            status=status,
            wording=recall_wording,
            curve=gain_curve(matter),
            reviewers=reviewers,
            waivers=waivers,
            corrections=corrections,
            scope_wording=scope_wording,
            day=partial(timezone.day, zone=timezone.of(matter)),
            written=timezone.clock(log.now(), timezone.of(matter)),
            version=version("mailsift"),
        )
    )


def gain_curve(matter: Matter) -> Markup:
    found = np.cumsum([0, *progress.reading(matter)])
    return line_chart(
        "Gain curve",
        "Responsive emails found against emails decided. It flattens as they run out.",
        [Series("Found", np.arange(len(found)), found)],
        Axis("Emails decided", "count"),
        Axis("Responsive found", "count"),
    )
