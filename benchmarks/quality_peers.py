"""Other people's methods for the quality benchmark. Each scores `test` having learned `train`."""

from functools import cache

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sources.record import Email

MINILM = "Xenova/all-MiniLM-L6-v2"


def linear_svm(train: list[Email], test: list[Email]) -> np.ndarray:
    """ASReview's default classifier, with balanced classes."""
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95),
        LinearSVC(C=0.11, class_weight="balanced", random_state=0),
    )
    pipeline.fit([email.text for email in train], [email.responsive for email in train])
    return pipeline.decision_function([email.text for email in test])


def pyod_knn(train: list[Email], test: list[Email]) -> np.ndarray:
    """PyOD's nearest-neighbour detector on MiniLM embeddings of the non-responsive mail."""
    from pyod.models.knn import KNN

    detector = KNN().fit(np.array([_embed(e.text) for e in train if not e.responsive]))
    return detector.decision_function(np.array([_embed(email.text) for email in test]))


@cache
def _minilm():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(
        hf_hub_download(MINILM, "onnx/model.onnx"), options
    )


@cache
def _embed(text: str) -> np.ndarray:
    tokenizer, network = _minilm()
    ids = np.array([tokenizer.encode(text[:5000]).ids])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    mean = network.run(None, inputs)[0][0].mean(0)
    return mean / np.linalg.norm(mean)
