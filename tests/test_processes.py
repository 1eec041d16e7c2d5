"""What a run leaves behind, and whom it talks to."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest
from conftest import workers_of
from offline import no_connections
from samples import samples_of, write_wav

from adapt import AdaptError, ensure_english
from adapt.audio.recording import Recording
from adapt.engines.sphinx.decode import Recogniser, decode
from adapt.utils.runtime import using_cores
from adapt.utils.workers import WorkerPool, call_on_every_core

DECODING = """
import sys
from pathlib import Path
from adapt.audio.recording import Recording
from adapt.utils.runtime import using_cores
from adapt.engines.sphinx.decode import Recogniser, decode

def wait(step, done, total):
    if done:
        print(flush=True)
        sys.stdin.read()

with using_cores(2):
    decode(Recording(Path(sys.argv[1])), Recogniser(), progress=wait)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_killed_run_leaves_no_process_and_the_next_clears_its_files(fixtures, tmp_path, monkeypatch):
    audio = write_wav(tmp_path / "a.wav", samples_of(fixtures / "terms.opus")[:28000])
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with subprocess.Popen(
        [sys.executable, "-c", DECODING, audio], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        assert len(children) >= 3  # Two workers and a resource tracker.
        give_up = time.monotonic() + 200
        while any(map(is_alive, children)):
            assert time.monotonic() < give_up
            time.sleep(0.05)
    assert list(temporary.iterdir())
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    decode(Recording(audio), Recogniser())
    assert not list(temporary.iterdir())


def test_a_pool_that_stops_just_after_a_call_ends_quietly(monkeypatch):
    crashes = []
    monkeypatch.setattr("threading.excepthook", crashes.append)
    for _ in range(3):
        with closing(WorkerPool(2)) as pool:
            pool.submit(int).result()
            workers = workers_of(psutil.Process())
            pool.submit(time.sleep, 3600)
        assert len(workers) == 2
        assert not any(map(is_alive, workers))
    assert not crashes


def test_workers_that_are_still_starting_ignore_ctrl_c():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job has none.
    try:
        with closing(WorkerPool(2)) as pool:
            first = pool.submit(abs, -1)
            for worker in workers_of(psutil.Process()):
                worker.send_signal(signal.SIGINT)
            assert first.result() == 1
            assert signal.getsignal(signal.SIGINT) == signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)


def test_calls_on_every_core_keep_their_order_and_a_dead_worker_is_named():
    with using_cores(2):
        calls = [partial(time.sleep, 0.3), *(partial(abs, number) for number in range(20))]
        assert list(call_on_every_core(calls)) == [None, *range(20)]
        with pytest.raises(AdaptError, match="killed"):
            list(call_on_every_core([partial(os._exit, 1)]))


def test_decoding_on_one_core_leaves_ctrl_c_alone(fixtures, tmp_path):
    before = signal.getsignal(signal.SIGINT)
    audio = write_wav(tmp_path / "a.wav", samples_of(fixtures / "terms.opus")[:8000])
    with using_cores(1):
        decode(Recording(audio), Recogniser())
    assert signal.getsignal(signal.SIGINT) == before


def test_an_offline_run_of_pocketsphinx_opens_no_connection(run, fixtures, index, tmp_path):
    write_wav(tmp_path / "a.wav", samples_of(fixtures / "clip.opus")[:80000])
    ensure_english()
    with no_connections(tmp_path / "watch"):
        result = run(
            "transcribe",
            "a.wav",
            "-o",
            "a.txt",
            "--search",
            index,
            "--size",
            50,
            "--offline",
            "--engine",
            "pocketsphinx",
        )
        assert result.returncode == 0, result.stderr
