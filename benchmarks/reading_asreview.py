# /// script
# requires-python = ">=3.11"
# dependencies = ["asreview>=3,<4"]
# ///
"""ASReview's default model, in an environment of its own. JSON in, reading orders out."""

import json
import sys

import asreview
import pandas
from asreview.models.models import get_ai_config

if __name__ == "__main__":
    job = json.load(sys.stdin)
    recipe = get_ai_config("elas_u4")["value"]
    records = pandas.DataFrame({"title": "", "abstract": job["texts"]})
    cycle = asreview.ActiveLearningCycle.from_meta(recipe)
    cycle.n_query = job["batch"]
    features = cycle.transform(records)
    orders = []
    for start in job["starts"]:
        run = asreview.Simulate(
            features, job["labels"], cycle, skip_transform=True, print_progress=False
        )
        run.label(start)
        run.review()
        orders.append(run._results["record_id"].tolist())
    json.dump(orders, sys.stdout)
