"""Searching, publishing, reviewing and batching at full size: 1,000 lectures, and a recording of three hours."""

import argparse
import json
import shutil
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import expect, sync_playwright

from adapt.formats.cues import Cue
from adapt.formats.manifests import read_transcribed
from adapt.formats.transcript_writer import ENDINGS, format_cues, format_transcript
from adapt.languages.base import open_language
from adapt.transcript import TimedWord, Transcript
from adapt.utils.folders import scratch_folder

ADAPT = [sys.executable, "-m", "adapt"]
CUE_WORDS = 12
WORD_SECONDS = 0.36
LONG_RECORDING_WORDS = 30_000
QUERIES = (
    "eigenvalue",
    "Schrodinger equasion",
    '"law of large numbers"',
    '"going to think about people"',
    "so you know we really just think like going right okay people",
    "what was the relationship between the Peloponesian war and Athenian democracy",
)


def seconds_of(*arguments):
    started = time.perf_counter()
    subprocess.run([*ADAPT, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def write_archive(lectures, folder):
    for number, lecture in enumerate(lectures):
        words = lecture.transcript.split()
        starts = range(0, len(words), CUE_WORDS)
        cues = [
            Cue(360 * first, 360 * (first + CUE_WORDS), (" ".join(words[first : first + CUE_WORDS]),))
            for first in starts
        ]
        (folder / lecture.course).mkdir(parents=True, exist_ok=True)
        (folder / lecture.course / f"{number}.srt").write_text(format_cues(cues, ".srt"), encoding="utf-8")


def measure_find(archive):
    whole = seconds_of("find", "eigenvalue", archive)
    file = next(archive.rglob("*.srt"))
    file.write_text(file.read_text(encoding="utf-8").replace(" the ", " zorblax ", 1), encoding="utf-8")
    edit = seconds_of("find", "zorblax", archive)
    print(f"find: a full index {whole:.1f} s; after one edit {edit:.2f} s ({edit / whole:.3f})")
    print(f"find: the slowest query {max(seconds_of('find', query, archive) for query in QUERIES):.2f} s", flush=True)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def measure_site(archive, site, browser):
    print(f"publish: {seconds_of('publish', archive, '-o', site):.1f} s")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for query in QUERIES:
            page = browser.new_page()
            responses = []
            page.on("response", responses.append)
            started = time.perf_counter()
            page.goto(f"http://127.0.0.1:{server.server_port}/?{urlencode({'q': query})}")
            expect(page.locator("#status")).to_contain_text(".", timeout=60_000)
            megabytes = sum(int(response.headers["content-length"]) for response in responses) / 1e6
            hits = page.locator("#hits li").count()
            print(
                f"site: {megabytes:.2f} MB, {time.perf_counter() - started:.1f} s and {hits} hits for {query}",
                flush=True,
            )
            page.close()
        server.shutdown()


def measure_review(lectures, folder, browser):
    texts = islice((word for lecture in lectures for word in lecture.transcript.split()), LONG_RECORDING_WORDS)
    words = (
        TimedWord(
            text.lower(), text, round(WORD_SECONDS * n, 2), round(WORD_SECONDS * (n + 1), 2), 1.0 if n % 25 else 0.3
        )
        for n, text in enumerate(texts)
    )
    transcript = Transcript(tuple(words))
    folder.mkdir()
    for path in (folder / f"long{ending}" for ending in ENDINGS):
        path.write_text(format_transcript(transcript, path, open_language()), encoding="utf-8")
    started = time.perf_counter()
    with subprocess.Popen(
        [*ADAPT, "review", folder / "long.srt", "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as server:
        page = browser.new_page()
        page.goto(server.stdout.readline().split()[-1])
        expect(page.locator("#left")).to_contain_text("1 of", timeout=60_000)
        opened = time.perf_counter()
        for _ in range(10):
            before = page.locator("#left").inner_text()
            page.keyboard.press("a")
            page.wait_for_function("before => document.getElementById('left').textContent !== before", arg=before)
        print(
            f"review: open in {opened - started:.1f} s; {(time.perf_counter() - opened) / 10:.2f} s to save an edit",
            flush=True,
        )
        server.terminate()


def measure_batch(lectures, index, folder):
    """Sample the memory of all the command's processes, and give its peak in each quarter of the run."""
    rows = (
        {"id": str(n), "title": each.about.title, "abstract": each.about.abstract} for n, each in enumerate(lectures)
    )
    folder.mkdir()
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    line = [*ADAPT, "batch", folder / "rows.jsonl", "-o", folder / "out", "--search", index, "--words-only"]
    started = time.perf_counter()
    samples = []
    with psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as batch:
        while batch.poll() is None:
            processes = psutil.process_iter(["ppid", "memory_info"])
            samples.append(
                sum(each.info["memory_info"].rss for each in processes if batch.pid in (each.pid, each.info["ppid"]))
            )
            time.sleep(0.5)
        summary = batch.stdout.read().strip()
    quarter = len(samples) // 4
    peaks = ", ".join(f"{max(samples[n * quarter : (n + 1) * quarter]) / 1e9:.2f}" for n in range(4))
    print(f"batch: {summary} {time.perf_counter() - started:.0f} s; peak GB by quarter: {peaks}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with lectures/")
    parser.add_argument("--lectures", type=int, default=1000)
    parser.add_argument("--batch", type=Path, metavar="INDEX", help="run only a batch, with this index")
    arguments = parser.parse_args()
    every = [
        lecture for split in sorted(arguments.data.glob("lectures/*.jsonl*")) for lecture in read_transcribed(split)
    ]
    lectures = list(islice(cycle(every), arguments.lectures))
    with scratch_folder() as scratch:
        if arguments.batch:
            measure_batch(lectures, arguments.batch, scratch / "batch")
            return
        write_archive(lectures, scratch / "archive")
        measure_find(scratch / "archive")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            measure_site(scratch / "archive", scratch / "site", browser)
            measure_review(lectures, scratch / "long", browser)


if __name__ == "__main__":
    main()
