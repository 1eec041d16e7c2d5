import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings
from servers import Server

import adapt
from adapt.lexicon.base_model import load_base

FIXTURES = Path(__file__).parent.parent / "fixtures"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def records(tmp_path_factory):
    """Keep the records of the tests' outputs out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADAPT_RECORDS", str(tmp_path_factory.mktemp("records")))
        yield


@pytest.fixture(scope="session")
def fixtures():
    return FIXTURES


@pytest.fixture(scope="session")
def base():
    return load_base(adapt.ModelFiles())


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index") / "index"
    adapt.build_index([FIXTURES / "documents"], folder)
    return folder


@pytest.fixture(scope="session")
def adaptation(tmp_path_factory, index):
    """Shared, so no test may change its folder."""
    folder = tmp_path_factory.mktemp("adaptation") / "plants"
    return adapt.build(FIXTURES / "abstract.txt", folder, adapt.Options(search=[index]))


@pytest.fixture(scope="session")
def two_passes(index):
    options = adapt.Options(search=[index], engine="pocketsphinx")
    return adapt.transcribe(FIXTURES / "clip.opus", FIXTURES / "abstract.txt", options)


@pytest.fixture(scope="session")
def parakeet():
    return adapt.ensure_parakeet()


@pytest.fixture(scope="session")
def tiny():
    return adapt.ensure_whisper("openai/whisper-tiny")


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """The synthetic clip with its abstract and transcript, laid out for `evaluate speech`."""
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "leaf").mkdir()
    for source, name in {
        "clip.opus": "audio.opus",
        "clip.txt": "transcript.txt",
        "abstract.txt": "abstract.txt",
    }.items():
        shutil.copy(FIXTURES / source, folder / "leaf" / name)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=int(os.environ.get("ADAPT_TEST_WAIT_MS", 120_000)))  # Only a failure waits so long.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def listing(index):
    """Options for a quick build that stops at the word list."""
    return adapt.Options(search=[index], words_only=True, size=50)


@pytest.fixture
def one_thread(monkeypatch):
    """For tests that train, here or by a command: on a busy machine torch's threads mostly wait for each other."""
    from adapt.utils.runtime import on_one_thread

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with on_one_thread():
        yield


@pytest.fixture
def own_addresses():
    """The host and port of each socket that this test has opened."""
    return set()


@pytest.fixture
def serve(own_addresses):
    servers = []

    def start(handler, host="127.0.0.1", tls=None):
        servers.append(Server(handler, host, tls))
        own_addresses.add(servers[-1].address)
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def hosts(own_addresses, monkeypatch):
    """Keep the test to its own servers, whatever the code under test does. Only the names put in here resolve."""
    known = {"localhost": ["127.0.0.1"]}
    look_up = socket.getaddrinfo
    connect = socket.socket.connect
    strays = []

    def look_up_known(host, port, family=0, type=0):
        addresses = known.get(host, [host])
        return [entry for each in addresses for entry in look_up(each, port, family, type, 0, socket.AI_NUMERICHOST)]

    def connect_to_own(connection, address):
        if (address[0].removeprefix("::ffff:"), address[1]) not in own_addresses:
            strays.append(address)
            raise ConnectionRefusedError
        connect(connection, address)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_known)
    monkeypatch.setattr(socket.socket, "connect", connect_to_own)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield known
    assert not strays


class Clock:
    """Stands in for the `time` module. It moves only when someone sleeps, or a test adds to `now`."""

    def __init__(self):
        self.now = 1000.0
        self.sleeps = []

    def time(self):
        return self.now

    monotonic = time

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    """The clock of our waits and deadlines. Other libraries and threads keep the real one."""
    clock = Clock()
    for module in ("adapt.search.net.http", "adapt.search.net.throttle"):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock


@pytest.fixture
def run(tmp_path):
    """Run the real command in a scratch folder."""

    def command(*arguments):
        line = [sys.executable, "-m", "adapt", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    return command


def workers_of(process):
    workers = []
    for child in psutil.Process(process.pid).children():
        with suppress(psutil.Error):
            if "popen_loky" in " ".join(child.cmdline()):
                workers.append(child)
    return workers
