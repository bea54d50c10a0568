"""Scores the small requests that arrive together in one call to the model.

NumPy's cost for each call is most of what one email costs. No request waits for others to
arrive: a group is whatever one turn of the event loop brought. An email's result does not depend
on its batch.
"""

import asyncio

from models.result import Result
from service.operations import metrics
from service.scoring.jobs import Job

_Waiting = list[tuple[Job, asyncio.Future[list[Result]]]]


class Batcher:
    def __init__(self) -> None:
        self._groups: dict[object, _Waiting] = {}

    def score(self, job: Job) -> asyncio.Future[list[Result]]:
        loop = asyncio.get_running_loop()
        alike = job.model.id, job.limits, job.explain
        if (group := self._groups.get(alike)) is None:
            group = self._groups[alike] = []
            loop.call_soon(self._score_group, alike)
        future = loop.create_future()
        group.append((job, future))
        return future

    def _score_group(self, alike: object) -> None:
        group = [(job, future) for job, future in self._groups.pop(alike) if not future.done()]
        if not group:
            return
        first = group[0][0]
        emails = [email for job, _ in group for email in job.emails]
        try:
            results, observed = first._replace(emails=emails).score()
        except Exception as error:
            for _, future in group:
                future.set_exception(error)
            return
        metrics.count_emails(observed)
        start = 0
        for job, future in group:
            future.set_result(results[start : (start := start + len(job.emails))])
