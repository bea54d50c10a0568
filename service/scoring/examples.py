"""The invented examples in the API's description."""

_BID = {
    "id": "A-17",
    "subject": "Day-ahead bids",
    "text": "Please send the revised bids and the power schedule before noon.",
}
_LUNCH = {"id": "A-18", "text": "Lunch on Friday? The new place has opened."}
_HEADING = {
    "model": "5f0c1b7e92d4a6c8",
    "method": "supervised",
    "threshold": 3.1,
    "cutoff": 0.25,
    "false_positive_rate": None,
}
_RESULT = {
    "id": "A-17",
    "status": "ok",
    "reason": None,
    "reconstruction_error": 2.4,
    "outlier": False,
    "score": 1.12,
    "flagged": True,
    "percentile": 97.2,
}

SCORE_REQUEST = {"emails": [_BID], "explain": True}
SCORE_REPLY = {**_HEADING, "results": [{**_RESULT, "terms": ["bids", "schedule", "power"]}]}
FILES_REPLY = {**_HEADING, "not_mail": 0, "results": [{**_RESULT, "id": "message.eml"}]}
EVALUATE_REQUEST = {"emails": [{**_BID, "responsive": True}, {**_LUNCH, "responsive": False}]}
