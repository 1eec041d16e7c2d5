"""What the review queue holds, and what one corrected talk teaches another. References act only as the editor."""

import argparse
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Levenshtein

import adapt
from adapt.api.transcribe import Transcriber
from adapt.editing.doubts import queued_words
from adapt.engines.registry import open_engine
from adapt.evaluation.asr import read_recordings
from adapt.formats.cues import make_cues
from adapt.training.examples import unknown_words
from adapt.utils.folders import scratch_folder
from adapt.utils.runtime import collect_garbage_rarely
from benchmarks.parakeet import open_adapters, transcribe

READING_SPEED = 20


def normalised(text, adapter):
    return adapter.language.tokenise(open_engine(adapter.options).rivals().normalise(text))


def errors_by_place(transcript, reference, adapter):
    """Yield each error's kind and reference word, and the places in the transcript at which a reviewer would meet it.

    The normaliser rewrites whole stretches, so its words are traced back to ours by an alignment.
    """
    own = [
        (place, part) for place, word in enumerate(transcript.words) for part in adapter.language.tokenise(word.text)
    ]
    heard = normalised(transcript.text, adapter)
    places = [0] * len(heard)
    for step in Levenshtein.opcodes([part for _, part in own], heard):
        for offset, number in enumerate(range(step.dest_start, step.dest_end)):
            places[number] = own[min(step.src_start + offset, max(step.src_end - 1, 0))][0]
    said = normalised(reference, adapter)
    edits = Levenshtein.editops(said, heard)
    inserted = {edit.dest_pos for edit in edits if edit.tag == "insert"}
    for edit in (edit for edit in edits if edit.tag != "insert"):
        # A word may have been written as two, or two as one.
        beside = [edit.dest_pos - 1] if edit.tag == "delete" else inserted & {edit.dest_pos - 1, edit.dest_pos + 1}
        yield edit.tag, said[edit.src_pos], {places[n] for n in (edit.dest_pos, *beside) if 0 <= n < len(places)}


def queue_counts(result, lecture, adapter):
    transcript = result.transcript
    queued = queued_words(transcript, result.language).keys()
    cues = make_cues(transcript.words, result.language)
    too_fast = sum(round(1000 * len(" ".join(cue.lines)) / (cue.end - cue.start)) > READING_SPEED for cue in cues)
    counts = Counter(
        {"words": len(transcript.words), "queued": len(queued), "captions": len(cues), "too fast": too_fast}
    )
    for kind, word, places in errors_by_place(transcript, lecture.transcript, adapter):
        is_rare = bool(unknown_words(word, adapter.base, adapter.language))
        for name in ["wrong rare words"] * is_rare + ["substitutions"] * (kind == "replace"):
            counts[name] += 1
            counts[f"{name} queued"] += not queued.isdisjoint(places)
    return counts


def errors_on(terms, transcript, lecture, adapter):
    """Count the errors on the terms' words, and all others. An insertion beside a term's error is part of that."""
    language = adapter.language
    words = {
        language.root_of(word) for word in language.tokenise("\n".join(terms)) if not language.is_function_word(word)
    }
    said, heard = (normalised(text, adapter) for text in (lecture.transcript, transcript.text))
    edits = Levenshtein.editops(said, heard)
    on_terms = {
        edit.src_pos for edit in edits if edit.tag != "insert" and language.root_of(said[edit.src_pos]) in words
    }
    beside = sum(edit.tag == "insert" and not on_terms.isdisjoint((edit.src_pos - 1, edit.src_pos)) for edit in edits)
    return {"on the terms": len(on_terms), "elsewhere": len(edits) - len(on_terms) - beside}


def measure_learning(taught, other, adapter, scratch):
    """Each talk is a lecture, its transcriber and its first result."""
    lecture, _, result = taught
    glossary = scratch / f"{lecture.id}.glossary.txt"
    edited = scratch / f"{lecture.id}.txt"
    result.save(edited)
    edited.write_text(lecture.transcript, encoding="utf-8")
    terms = list(adapt.learn(edited, glossary).terms)
    next_lecture, transcriber, before = other
    after = transcribe(transcriber, adapter, next_lecture.about, glossary)
    counts = [errors_on(terms, each.transcript, next_lecture, adapter) for each in (before, after)]
    print(f"{len(terms)} terms from {lecture.id}; errors in {next_lecture.id}: {counts[0]} -> {counts[1]}", flush=True)


def measure(folder, adapter, scratch):
    counts = Counter()
    talks = []
    for lecture in read_recordings(folder):
        transcriber = Transcriber.open(lecture.audio, adapter.options, 2, scratch)
        result = transcribe(transcriber, adapter, lecture.about)
        counts += queue_counts(result, lecture, adapter)
        if "indus" in lecture.about.text.lower().split():
            talks.append((lecture, transcriber, result))
    print(f"{folder.name}: {dict(counts)}", flush=True)
    if len(talks) == 2:
        measure_learning(*talks, adapter, scratch)
        measure_learning(*reversed(talks), adapter, scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+")
    arguments = parser.parse_args()
    collect_garbage_rarely()
    default, _, _ = open_adapters(arguments.index)
    for folder in arguments.recordings:
        with scratch_folder() as scratch:
            measure(folder, default, scratch)


if __name__ == "__main__":
    main()
