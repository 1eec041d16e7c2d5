"""Make synthetic talks in a language other than English: espeak-ng reads passages of the posed lectures."""

import argparse
import random
import re
import subprocess
from pathlib import Path

from synthetic_talks import finish_talk

from adapt.formats.manifests import Lecture, read_transcribed
from adapt.languages.base import Language, open_language
from adapt.lexicon.model_files import ModelFiles
from adapt.training.examples import unknown_words

SENTENCES = 10
PROSE = re.compile(r"(?:[^\W\d]|[ ,-]){40,220}\.")
VARIANTS = ("", "", "+m3", "+m7", "+f2", "+f4")
WORDS_A_MINUTE = (135, 170)


def passage_in(text: str, language: Language) -> str:
    """Take the plain sentences that have a rare word, or are next to one that has."""
    base = language.base_model(ModelFiles())
    sentences = [line for line in re.split(r"(?<=[a-z]{3}\.)\s+|\n", text) if PROSE.fullmatch(line)]
    has_rare = [bool(unknown_words(sentence, base, language)) for sentence in sentences]
    chosen = [sentence for number, sentence in enumerate(sentences) if any(has_rare[number : number + 2])]
    return " ".join(chosen[:SENTENCES]) if len(chosen) >= SENTENCES else ""


def write_talk(folder: Path, lecture: Lecture, passage: str, voice: str, speed: int) -> None:
    folder.mkdir(parents=True)
    uncompressed = folder / "speech.wav"
    subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", uncompressed], input=passage.encode(), check=True)
    finish_talk(uncompressed, {"title": lecture.about.title, "abstract": lecture.about.abstract}, passage, voice)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lectures", type=Path)
    parser.add_argument("language")
    parser.add_argument("output", type=Path)
    parser.add_argument("--talks", type=int, default=70)
    arguments = parser.parse_args()
    language = open_language(arguments.language)
    generator = random.Random(0)
    passages = ((lecture, passage_in(lecture.transcript, language)) for lecture in read_transcribed(arguments.lectures))
    for number, (lecture, passage) in zip(range(arguments.talks), (each for each in passages if each[1]), strict=False):
        voice = language.code + generator.choice(VARIANTS)
        write_talk(arguments.output / f"talk-{number:03}", lecture, passage, voice, generator.randint(*WORDS_A_MINUTE))


if __name__ == "__main__":
    main()
