"""How many of the plain recognisers' wrong words an export's first terms cover."""

import argparse
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Levenshtein

import adapt
from adapt.adaptation.pipeline import Adapter
from adapt.adaptation.request import AdaptationRequest
from adapt.engines.registry import open_engine
from adapt.evaluation.asr import read_recordings
from adapt.exporters.phrases import ranked_phrases
from adapt.text.context import TalkContext
from adapt.utils.folders import scratch_folder
from benchmarks.parakeet import plain_text

FIRST = 100
ENGINES = {"plain": adapt.Options(), "base": adapt.Options(whisper_model="base")}


def wrong_words(reference, hypothesis):
    """List the reference's words that were replaced or left out."""
    return [reference[edit.src_pos] for edit in Levenshtein.editops(reference, hypothesis) if edit.tag != "insert"]


def covered(words, terms, language):
    """Count the words that are in a term, or whose plural or possessive is, or the reverse. "Of" in a name is none."""
    listed = {language.root_of(word) for word in language.tokenise("\n".join(terms[:FIRST]))}
    return sum(language.root_of(word) in listed and not language.is_function_word(word) for word in words)


def measure(arguments, work):
    adapter = Adapter(adapt.Options(search=[arguments.index]))
    language = adapter.language
    normalise = open_engine(adapter.options).rivals().normalise
    totals = {engine: Counter() for engine in ENGINES}
    for lecture in read_recordings(arguments.recordings):
        name = Path(arguments.recordings.name, f"{lecture.id}.txt")
        talk = TalkContext(lecture.about)
        adaptation = adapter.plan(AdaptationRequest(talk), adapter.search(talk))
        lists = {"covered": [each.text for each in ranked_phrases(adaptation, language) if each.is_likely]}
        if arguments.earlier:
            lists["covered earlier"] = (arguments.earlier / name).read_text(encoding="utf-8").splitlines()
        if arguments.show:
            print(f"{lecture.about.title} ({len(lists['covered'])} likely): {', '.join(lists['covered'][:FIRST])}\n")
        for engine, options in ENGINES.items():
            texts = (lecture.transcript, plain_text(options, lecture, work / engine / name))
            wrong = wrong_words(*(language.tokenise(normalise(text)) for text in texts))
            totals[engine]["wrong"] += len(wrong)
            totals[engine].update({column: covered(wrong, terms, language) for column, terms in lists.items()})
    for engine, counts in totals.items():
        print(f"{open_engine(ENGINES[engine]).name}: {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--earlier", type=Path, help="a folder with SET/ID.txt: lists to compare with")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the plain transcripts between runs")
    parser.add_argument("--show", action="store_true", help="print each list, to look for junk")
    arguments = parser.parse_args()
    with scratch_folder() as scratch:
        measure(arguments, arguments.work or scratch)


if __name__ == "__main__":
    main()
