"""Small archives for the tests of searching, editing and publishing. No engine is needed to make them."""

import shutil
from pathlib import Path

from english import ENGLISH

from adapt.audio.recording import Recording
from adapt.editing.origins import Kept
from adapt.editing.row_folder import TRANSCRIBED_FOLDER, TRANSCRIPTS
from adapt.formats.transcript_writer import format_transcript
from adapt.transcript import Change, TimedWord, Transcript

CLIP = Path(__file__).parent.parent / "fixtures/clip.opus"
FILLER = "and so we go on talking for a while here"
SPLIT_PHRASE = "the theory of thylakoid membranes"
LECTURES = {
    "indus/1": ["the Harappan cities were large", "the TwoRains project studies them", "its colour is red"],
    "indus/2": ["we ran Two Rains for a year", "the cycle of Calvin is not ours", "Schrödinger had a cat"],
    "bio/1": ["now the Calvin cycle begins", "the color of a leaf", "a law of large numbers"],
    "art/1": ["the colon is a mark", "for the tor we organise a walk", "large numbers have a law"],
    "sprachen/de": ["die Könige gingen über die große Straße und in den Wald", "und sie sind nicht mehr da"],
    "sprachen/ru": ["свет поглощают тилакоиды внутри хлоропласта", "и это очень важно для жизни на земле"],
    "sprachen/ja": ["今日は日本の歴史についてお話しします。", "本日もよろしくお願いします。"],
}
# Each query, with any course, and the recording and time of all that it must find.
QUERIES = [
    ('"Calvin cycle"', None, [("bio/1", 0)]),
    ("“law of large numbers”", None, [("bio/1", 8)]),
    ("Harapan", None, [("indus/1", 0)]),
    ("colour", None, [("bio/1", 4), ("indus/1", 8)]),
    ("color", "indus", [("indus/1", 8)]),
    ("organize", None, [("art/1", 4)]),
    ('"Two Rains"', None, [("indus/1", 4), ("indus/2", 0)]),
    ("TwoRains", None, [("indus/1", 4), ("indus/2", 0)]),
    ("schrodinger's", None, [("indus/2", 8)]),
    ("leaves zorblax leaf", "bio", [("bio/1", 4)]),
    ("Strasse", None, [("sprachen/de", 0)]),
    ("könige", None, [("sprachen/de", 0)]),
    ("Хлоропласт", None, [("sprachen/ru", 0)]),
    ("日本", None, [("sprachen/ja", 0)]),
    ("four", None, []),
]


def write_captions(file, lines):
    cues = (f"{n + 1}\n00:00:{4 * n:02},000 --> 00:00:{4 * n + 3:02},000\n{line}\n" for n, line in enumerate(lines))
    file.write_text("\n".join(cues), encoding="utf-8")


def write_lectures(folder):
    for name, lines in LECTURES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_captions(folder / f"{name}.srt", lines)
    shutil.copy(CLIP, folder / "bio/1.opus")
    return folder


def write_split_phrases(folder):
    """Write a phrase with the end of a passage after each of its words in turn. Return where each starts."""
    phrase = SPLIT_PHRASE.split()
    for cut in range(len(phrase) + 1):
        last_line = " ".join([*FILLER.split()[cut:], *phrase[:cut]])
        lines = [*[FILLER] * 6, last_line, " ".join([*phrase[cut:], FILLER]), *[FILLER] * 7]
        write_captions(folder / f"{cut}.srt", lines)
    write_captions(folder / "apart.srt", [*[FILLER] * 6, f"{FILLER} the theory", f"{FILLER} of thylakoid membranes"])
    return [(str(cut), 24 if cut else 28) for cut in range(len(phrase) + 1)]


def transcript_of(text):
    """A word takes 0.4 s. `word?` is unsure, `heard>word` is our change, and `word/other` has an alternative."""
    words, changes, alternatives = [], [], []
    clock = 0.0
    for marked in text.split():
        before, _, rest = marked.rpartition(">")
        written, _, other = rest.replace("?", "").partition("/")
        bare = written.rstrip(".,")
        start, end = round(clock, 2), round(clock + 0.4, 2)
        words.append(TimedWord(bare.lower(), written, start, end, 0.5 if before else 0.2 if "?" in marked else 1.0))
        changes += [Change(start, end, before, bare, 0.5)] * bool(before)
        alternatives += [Change(start, end, bare, other, 0.3)] * bool(other)
        clock = end + written.endswith(".")
    return Transcript(tuple(words), tuple(changes), tuple(alternatives))


def write_row(folder, text):
    """Write a row as a batch would, with the fixture's clip as its recording."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TRANSCRIBED_FOLDER.writing(folder, {}) as draft:
        for name in TRANSCRIPTS:
            (draft / name).write_text(format_transcript(transcript_of(text), Path(name), ENGLISH), encoding="utf-8")
    Kept(folder).keep_origins(Recording(CLIP))
    return folder


def replace_in(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def said_in(folder):
    """Read what each of a row's formats says."""
    from adapt.formats.transcripts.reader import read_transcript

    return {" ".join(read_transcript(folder / name).split()) for name in TRANSCRIPTS}
