"""The default encoder's speed on real mail, on every core."""

import argparse
import time

from models.tokens import whole_text
from sources.processes.cores import cores
from tests.support import corpus
from training.meaning.finding import DEFAULT, load_encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emails", type=int, default=2_000)
    texts = [whole_text(email) for email in corpus.real()[: parser.parse_args().emails]]
    encoder = load_encoder(DEFAULT, print)
    passages = sum(len(encoder.passages(text)) for text in texts)
    began, used = time.perf_counter(), time.process_time()
    encoder.encode(texts, cores())
    seconds, cpu = time.perf_counter() - began, time.process_time() - used
    print(f"{len(texts) / seconds:.0f} emails and {passages / seconds:.0f} passages a second.")
    print(f"{passages / cpu:.0f} passages a CPU second, on {cores()} cores.")


if __name__ == "__main__":
    main()
