"""Fit the chance that a neural recogniser gets a word wrong, on the engines' errors in recordings with references."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from judge import fit

from adapt.api.transcribe import Transcriber
from adapt.engines.registry import open_engine
from adapt.evaluation.asr import RecordedLecture, read_recordings
from adapt.lexicon.base_model import load_base
from adapt.options import Options
from adapt.ranking.error_rates import FORMAT, error_features
from adapt.ranking.word_table import COMMONEST_TERM
from adapt.resources import save_arrays
from adapt.text.tokenize import written_words
from adapt.training.examples import spoken_words
from adapt.utils.folders import scratch_folder

WHISPER_STRIDE = 3  # It is the slower, so it hears only one recording in so many.
MOST_USES = 3  # Of a word in one recording, whose errors go together.


def outcomes(lecture: RecordedLecture, options: Options) -> Iterator[tuple[str, bool]]:
    """Yield each use of an uncommon word, as it is written inside a sentence, and whether the engine missed it."""
    language = options.open_language()
    normalise = open_engine(options).rivals().normalise
    with scratch_folder() as scratch:
        heard = Transcriber.open(lecture.audio, options, 2, scratch).recognition.first_pass().text
    spoken = spoken_words(language.tokenise(normalise(lecture.transcript)), language)
    missed = spoken - Counter(language.tokenise(normalise(heard)))
    forms = {language.fold(form): form for form in sorted(written_words(lecture.transcript))}
    for word, count in spoken.items():
        if word in forms and language.frequencies.get(word, 0) < COMMONEST_TERM:
            written = word if language.lower_case_share(word) > 0.5 else forms[word]
            uses = min(count, MOST_USES)
            yield from ((written, use < round(uses * missed[word] / count)) for use in range(uses))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("output", type=Path)
    parser.add_argument("--whisper-model", default="base")
    arguments = parser.parse_args()
    lectures = [lecture for folder in arguments.recordings for lecture in read_recordings(folder)]
    options = Options(language="en")
    whisper = replace(options, whisper_model=arguments.whisper_model)
    uses = [use for lecture in lectures for use in outcomes(lecture, options)]
    uses += [use for lecture in lectures[::WHISPER_STRIDE] for use in outcomes(lecture, whisper)]
    features = error_features([written for written, _ in uses], options.open_language(), load_base(options.base))
    labels = np.array([1 if is_missed else -1 for _, is_missed in uses])
    print(f"{(labels > 0).sum()} of {len(labels)} uses were missed")
    save_arrays(arguments.output, *FORMAT, {"weights": fit([features], [labels])})


if __name__ == "__main__":
    main()
