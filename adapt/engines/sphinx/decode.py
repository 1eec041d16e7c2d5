"""Decoding with PocketSphinx, on every core."""

import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from adapt.audio.recording import Recording, duration_of
from adapt.audio.segments import AudioSegment, segments_of
from adapt.audio.sound import Sound
from adapt.engines.sphinx.mllr import Floats, State, mllr_statistics, write_adapted_gaussians
from adapt.engines.sphinx.music import is_music
from adapt.errors import AdaptError
from adapt.lexicon.acoustic import read_sample_rate
from adapt.lexicon.model_files import ModelFiles
from adapt.transcript import TIME_DIGITS, TimedWord, TimeSpan
from adapt.utils.folders import scratch_folder
from adapt.utils.runtime import Progress, silent
from adapt.utils.workers import call_on_every_core

logger = logging.getLogger(__name__)

Settings = tuple[tuple[str, str | float | bool], ...]  # PocketSphinx's names and values. Unlike a dict, it hashes.

# A segment is decoded again with Gaussians adapted on the other folds only: its own would teach them its errors.
FOLDS = 4
# No second, flat search, and caps on what is searched in a frame. A speaker-adapted pass loses too much by them.
ONLY_PASS = (("fwdflat", False), ("maxhmmpf", 10_000), ("maxwpf", 20))
FIRST_PASS = (("fwdflat", False), ("maxhmmpf", 5000))  # Good enough to search with and to adapt on.

_FILLER = re.compile(r"[<\[]|\+\+")  # As in <sil>, [NOISE] and ++UM++.
_VARIANT_NUMBER = re.compile(r"\(\d+\)$")  # As in read(2).
_CONFIDENCE_DIGITS = 3


@dataclass(frozen=True)
class Recogniser:
    """A model and its settings.

    `flat_words` are words with their phones, put in by PocketSphinx's own `add_word`, which is our baseline.
    """

    files: ModelFiles = field(default_factory=ModelFiles)
    settings: Settings = ()
    flat_words: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class DecodeResult:
    """The words of one pass over a recording."""

    words: Sequence[TimedWord]
    fold_statistics: Sequence[Floats] = ()  # Each fold's MLLR statistics, if they were asked for.
    spans: Sequence[TimeSpan] = ()  # The segments that were decoded.
    lost_seconds: float = 0.0  # How much of the whole recording was damaged or missing.


@dataclass(frozen=True)
class _Job:
    """What a worker makes its decoder from, and so the key under which it keeps it."""

    recogniser: Recogniser
    gathers_statistics: bool
    scratch: Path  # New for each pass, since files may change under the same names.


@dataclass(frozen=True)
class _DecodedSegment:
    """What a worker found in one segment."""

    fold: int
    span: TimeSpan
    words: Sequence[TimedWord]
    statistics: NDArray[np.float32] | None


_Task = Callable[[], _DecodedSegment]


def decode(
    recording: Recording,
    recogniser: Recogniser,
    *,
    fold_statistics: Sequence[Floats] = (),
    gather_statistics: bool = False,
    share: float = 1.0,
    progress: Progress = silent,
    step: str = "Decoding",
) -> DecodeResult:
    """Decode a recording, or an evenly spread `share` of its segments.

    It can gather MLLR statistics, or adapt with an earlier pass's `fold_statistics`. Both need the stock model.
    """
    sound = Sound(recording, read_sample_rate(recogniser.files.hmm))
    words: list[TimedWord] = []
    spans: list[TimeSpan] = []
    statistics: dict[int, Floats] = {}
    done = 0.0
    total = duration_of(recording)
    progress(step, done, total)
    with scratch_folder() as scratch:
        job = _Job(recogniser, gather_statistics, scratch)
        tasks = (
            _speaker_adapted_tasks(sound, job, fold_statistics) if fold_statistics else _plain_tasks(sound, job, share)
        )
        with closing(call_on_every_core(tasks)) as results:
            for decoded in results:
                span = decoded.span
                words += decoded.words
                spans.append(span)
                if decoded.statistics is not None:
                    statistics[decoded.fold] = statistics.get(decoded.fold, 0) + decoded.statistics.astype(np.float64)
                done += (span.end - span.start) / share
                progress(step, done, total)
    _decoder_for.cache_clear()  # With one core it is this process that holds it.
    logger.info("%s: %d words in %d segments", step, len(words), len(spans))
    return DecodeResult(
        words=sorted(words, key=lambda word: word.start),
        fold_statistics=_for_every_fold(statistics),
        spans=sorted(spans),
        lost_seconds=sound.lost_seconds,
    )


def _for_every_fold(statistics: Mapping[int, Floats]) -> list[Floats]:
    """List the statistics in order, with zeros for a fold that has none. If no fold has any, the list is empty."""
    if not statistics:
        return []
    zeros = np.zeros_like(next(iter(statistics.values())))
    return [statistics.get(fold, zeros) for fold in range(FOLDS)]


def _plain_tasks(sound: Sound, job: _Job, share: float) -> Iterator[_Task]:
    for number, segment in enumerate(segments_of(sound)):
        is_in_share = number * share % 1 < share
        if is_in_share:
            yield partial(_decode_segment, job, segment, number % FOLDS)


def _speaker_adapted_tasks(sound: Sound, job: _Job, statistics: Sequence[Floats]) -> Iterator[_Task]:
    """Yield the segments one fold at a time, so that a worker holds just one decoder."""
    recogniser = job.recogniser
    for fold, own_statistics in enumerate(statistics):
        other_folds = sum(statistics) - own_statistics
        gaussians = write_adapted_gaussians(recogniser.files.hmm, other_folds, job.scratch / f"fold-{fold}")
        adapted = replace(recogniser, settings=(*recogniser.settings, *gaussians.items()))
        for segment in islice(segments_of(sound), fold, None, FOLDS):
            yield partial(_decode_segment, replace(job, recogniser=adapted), segment, fold)


def _decode_segment(job: _Job, segment: AudioSegment, fold: int) -> _DecodedSegment:
    return _decoder_for(job).decode(segment, fold)


class _SegmentDecoder:
    """A worker's PocketSphinx decoder."""

    def __init__(self, job: _Job) -> None:
        recogniser = job.recogniser
        files = recogniser.files
        self._hmm = files.hmm
        self._gathers_statistics = job.gathers_statistics
        self._cepstra_folder = Path(tempfile.mkdtemp(dir=job.scratch))  # A log is the only way to get at them.
        settings = {
            "hmm": str(files.hmm),
            "dict": str(files.dictionary),
            "lm": str(files.lm),
            "samprate": read_sample_rate(files.hmm),
            "loglevel": "FATAL",
            **dict(recogniser.settings),
            "mfclogdir": str(self._cepstra_folder) if job.gathers_statistics else None,
        }
        try:
            self._decoder = Decoder(**settings)
        except RuntimeError as error:
            raise AdaptError(f"PocketSphinx cannot load {files.hmm} with {files.dictionary} and {files.lm}") from error
        self._config = self._decoder.config
        self._add_words(recogniser.flat_words)

    def decode(self, segment: AudioSegment, fold: int) -> _DecodedSegment:
        rate = self._config["samprate"]
        self._process(segment)
        words = self._best_words(segment.start)
        if words and is_music(segment, round(rate), words):
            words = []
        statistics = self._statistics(segment) if self._gathers_statistics and words else None
        for file in self._cepstra_folder.iterdir():
            file.unlink()
        span = TimeSpan(segment.start, segment.start + len(segment.samples) / rate)
        return _DecodedSegment(fold, span, words, statistics)

    def _add_words(self, words: Sequence[tuple[str, str]]) -> None:
        unknown = [(word, phones) for word, phones in words if self._decoder.lookup_word(word) is None]
        for number, (word, phones) in enumerate(unknown, 1):
            self._decoder.add_word(word, phones, update=number == len(unknown))

    def _process(self, segment: AudioSegment) -> None:
        self._decoder.reinit_feat()  # Forget the last segment's noise, so that results do not depend on the worker.
        self._decoder.start_utt()
        self._decoder.process_raw(segment.samples.tobytes(), full_utt=True)
        self._decoder.end_utt()

    def _best_words(self, offset: float) -> list[TimedWord]:
        """Read the latest hypothesis, of a segment that starts `offset` seconds into the recording."""
        frame_seconds = 1 / self._config["frate"]
        words = []
        for entry in self._decoder.seg() or ():
            if _FILLER.match(entry.word):
                continue
            word = _VARIANT_NUMBER.sub("", entry.word).lower()
            start = round(offset + frame_seconds * entry.start_frame, TIME_DIGITS)
            end = round(offset + frame_seconds * (entry.end_frame + 1), TIME_DIGITS)
            confidence = round(min(entry.prob, 1.0), _CONFIDENCE_DIGITS)
            words.append(TimedWord(word=word, text=word, start=start, end=end, confidence=confidence))
        return words

    def _statistics(self, segment: AudioSegment) -> NDArray[np.float32] | None:
        """Align the latest hypothesis with its segment, state by state, and gather MLLR statistics from that."""
        logged = np.fromfile(max(self._cepstra_folder.iterdir()), ">f4")[1:]  # The file starts with their number.
        cepstra = logged.reshape(-1, self._config["ceplen"]).astype(np.float32)
        states = []
        try:
            self._decoder.set_alignment()
            self._process(segment)
            for word in self._decoder.get_alignment():
                for phone in word:
                    states += [State(phone.name, int(state.name), state.start, state.duration) for state in phone]
        except RuntimeError:
            return None  # Now and then a hypothesis cannot be aligned, and the other segments are enough.
        finally:
            self._decoder.activate_search()
        return mllr_statistics(self._hmm, cepstra, states).astype(np.float32)


@lru_cache(maxsize=1)
def _decoder_for(job: _Job) -> _SegmentDecoder:
    return _SegmentDecoder(job)
