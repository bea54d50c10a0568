import gzip
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from distributed import Client

from sources.parallel.cluster import on_cluster
from tests.support.clusters import local_cluster
from tests.test_score import assert_refused, start
from tests.waiting import until

IMPATIENT = {**os.environ, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
LAST = "id,email\nlast,The schedule is attached.\n"


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


@contextmanager
def under_way(cluster, bundle, collection, folder, **options):
    """A run that has written some results, has more on the cluster, and waits for `LAST`."""
    arguments = *collection.files, "/dev/stdin", "--model", bundle, "--out", folder / "out.csv"
    with start(*arguments, "--scheduler", cluster.address, stdin=subprocess.PIPE, **options) as run:
        try:
            until(lambda: any(draft.stat().st_size for draft in folder.glob(".*.part")))
            yield run
        finally:
            run.kill()


def test_a_cluster_gives_the_same_output_as_one_process(mailsift, bundle, collection, cluster):
    names = [path.name for path in collection.files]
    arguments = "--model", bundle, "--scheduler", cluster.address
    run = mailsift("score", *names, *arguments, cwd=collection.files[0].parent)
    assert (run.stdout, run.stderr) == (collection.alone.stdout, collection.alone.stderr)


def test_a_long_run_keeps_its_order(cluster):
    outcomes = on_cluster(str, range(500), cluster.address, [])
    assert list(outcomes) == [str(number) for number in range(500)]


def test_the_cluster_logs_no_mail_and_keeps_none(mailsift, bundle, cluster, tmp_path):
    # A worker cannot seek in a compressed file, so its mail travels with the task.
    table = tmp_path / "kestrel.jsonl.gz"
    table.write_bytes(gzip.compress(b'{"text": "Kestrel"}\n{"text": "Kestrel, cut sh'))
    run = mailsift("score", table, "--model", bundle, "--scheduler", cluster.address)
    assert_refused(run, "line 2")
    with Client(cluster.address) as client:
        until(lambda: not any(client.has_what().values()))
        history = client.run_on_scheduler(
            lambda dask_scheduler: repr(list(dask_scheduler.transition_log))
        )
        record = f"{history} {client.get_events()} {cluster.log()}"
    assert "mailsift_work" in record
    assert "kestrel" not in record.lower()


def test_a_worker_without_the_files_fails_the_run(bundle, collection, cluster, tmp_path):
    vanishing = tmp_path / "mail" / "a.eml"
    vanishing.parent.mkdir()
    vanishing.write_text("From: a@example.com\n\nHello\n")
    collection = SimpleNamespace(files=[*collection.files, vanishing.parent])
    with under_way(cluster, bundle, collection, tmp_path) as run:
        vanishing.unlink()
        _, message = run.communicate(LAST, timeout=60)
    assert run.returncode == 1
    assert f"A Dask worker cannot read {vanishing}" in message


def test_an_interrupted_run_leaves_nothing(bundle, collection, cluster, tmp_path):
    with under_way(cluster, bundle, collection, tmp_path) as run:
        run.send_signal(signal.SIGINT)
        assert run.wait(60) != 0
        assert "Traceback" not in run.stderr.read()
    assert not list(tmp_path.iterdir())


def test_an_interrupt_before_dask_has_begun_a_call_prints_no_traceback(cluster):
    """Under load, Ctrl-C can come while the client's own thread has yet to take the call up."""
    program = """if True:
        import signal, sys, threading, time
        from distributed import Client
        from sources.parallel.cluster import on_cluster

        def slow(client, ask=Client.nthreads):
            client.loop.add_callback(time.sleep, 0.4)
            main = threading.main_thread().ident
            threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
            return ask(client)

        Client.nthreads = slow
        try:
            list(on_cluster(abs, [1], sys.argv[1], []))
        except KeyboardInterrupt:
            sys.exit("stopped")
    """
    command = [sys.executable, "-c", program, cluster.address]
    assert subprocess.run(command, capture_output=True, text=True).stderr == "stopped\n"


def test_killed_workers_lose_and_repeat_nothing(bundle, collection, tmp_path):
    with local_cluster(2) as cluster, under_way(cluster, bundle, collection, tmp_path) as run:
        cluster.workers[0].kill()
        cluster.add_workers(1)
        # This takes the model's last old copy, and the rest of the results not yet fetched.
        cluster.workers[1].kill()
        _, message = run.communicate(LAST, timeout=60)
        assert run.returncode == 0, message
        assert "will be recomputed" in cluster.log()
    *lines, last = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert lines == collection.alone.stdout.splitlines()
    assert last.startswith("last,ok,")


@pytest.mark.parametrize(("lost", "cause"), [("workers", "no workers"), ("scheduler", "was lost")])
def test_a_lost_cluster_fails_the_run(bundle, collection, tmp_path, lost, cause):
    with (
        local_cluster(1) as cluster,
        under_way(cluster, bundle, collection, tmp_path, env=IMPATIENT) as run,
    ):
        (cluster.scheduler if lost == "scheduler" else cluster.workers[0]).kill()
        _, message = run.communicate(LAST, timeout=60)
    assert run.returncode == 1
    assert cause in message and message.count("\n") == 1, message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("scheme", "listens"), [("tcp", False), ("tcp", True), ("http", False)])
def test_an_address_with_no_scheduler_is_named(mailsift, bundle, sample, scheme, listens):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if listens:
            other.listen()
        address = f"{scheme}://127.0.0.1:{other.getsockname()[1]}"
        run = mailsift("score", sample, "--model", bundle, "--scheduler", address, env=IMPATIENT)
    assert_refused(run, f"No Dask scheduler answers at {address}")
