"""The scoring API."""

from dataclasses import asdict
from functools import partial

import orjson
from fastapi import APIRouter, HTTPException, Request, Response

from service.capacity import INLINE_EMAILS, INLINE_SIZE
from service.operations import metrics
from service.problems import Refusal
from service.scoring import examples, jobs, uploads
from service.scoring.executor import Executor
from service.scoring.jobs import Scores
from service.scoring.live_model import LiveModel
from service.scoring.openapi import json_body, json_reply, upload_body
from service.scoring.schemas import FilesReply, ModelReply, Report, ScoreReply
from service.scoring.scorer import Scorer

router = APIRouter(tags=["Scoring"])


def scorer_of(request: Request) -> Scorer:
    live: LiveModel | None = request.app.state.live_model
    if live is None:
        raise Refusal(404, "This service has no model. Start it with --model.", "no_model")
    return live.current


def executor_of(request: Request) -> Executor:
    executor: Executor = request.app.state.executor
    return executor


@router.post(
    "/v1/score",
    summary="Score emails",
    responses=json_reply(ScoreReply, examples.SCORE_REPLY),
    openapi_extra=json_body("ScoreRequest", examples.SCORE_REQUEST),
)
async def score(request: Request) -> Response:
    """Says which emails a person should read, and in what order. Nothing is stored."""
    body, scorer = await _json_body(request), scorer_of(request)
    if len(body) <= INLINE_SIZE:
        job = jobs.read_json(scorer, body)
        if len(job.emails) <= INLINE_EMAILS:
            if len(request.scope["state"].get("open_requests", ())) == 1:
                # No other request could join a batch, so the wait for one is saved.
                return _scores(job.run())
            return _json(job.reply(await request.app.state.batcher.score(job)))
    return _scores(
        await executor_of(request).run(len(body), partial(jobs.score_json, scorer, body))
    )


@router.post(
    "/v1/score/files",
    summary="Score mail files",
    responses=json_reply(FilesReply, examples.FILES_REPLY),
    openapi_extra=upload_body(),
)
async def score_files(request: Request) -> Response:
    """Reads any format that `mailsift score` does, and scores each email with its attachments.

    The body may also be one `message/rfc822` message, with any options in the address.
    """
    use = partial(jobs.score_upload, scorer_of(request))
    kind, query = request.headers.get("content-type", ""), dict(request.query_params)
    read = partial(uploads.read_files, kind, await request.body(), query)
    return _scores(await executor_of(request).upload(read, use))


@router.post(
    "/v1/evaluate",
    summary="Measure the model on labelled emails",
    responses=json_reply(Report),
    openapi_extra=json_body("EvaluateRequest", examples.EVALUATE_REQUEST),
)
async def evaluate(request: Request) -> Response:
    """Gives the report that `mailsift evaluate` writes. Use mail the model was not trained on."""
    body = await _json_body(request)
    job = partial(jobs.evaluate_json, scorer_of(request), body)
    return _json(await executor_of(request).run(len(body), job))


@router.get("/v1/report", summary="The training report", responses=json_reply(Report))
async def report(request: Request) -> Response:
    """How well the model did on held-out mail when it was trained. `/report` shows it as a page."""
    return _json(orjson.dumps(scorer_of(request).model.report))


@router.get("/v1/model", summary="The model being served", responses=json_reply(ModelReply))
async def model(request: Request) -> Response:
    """Its id, how it was made, and the limits that apply when a request names none."""
    scorer = scorer_of(request)
    card = asdict(scorer.model.card)
    if scorer.defaults.false_positive_rate is not None:
        del card["false_positive_rate"]  # The service's own rate set the limits, not training's.
    return _json(orjson.dumps(jobs.heading(scorer.model, scorer.defaults) | card))


async def _json_body(request: Request) -> bytes:
    if request.scope["query_string"]:
        raise HTTPException(422, "query: Options go in the JSON body, not in the address.")
    return await request.body()


def _scores(scores: Scores) -> Response:
    metrics.count_emails(scores.observed)
    return _json(scores.json)


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")
