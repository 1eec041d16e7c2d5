import re
from itertools import pairwise

import pytest
from english import ENGLISH
from hypothesis import given
from hypothesis import strategies as st

from adapt.adaptation.bias import Bias
from adapt.adaptation.record import Adaptation
from adapt.engines.neural import with_sentence_capitals
from adapt.engines.sphinx.casing import write_up
from adapt.formats.caption_style import CaptionStyle
from adapt.formats.cues import make_cues
from adapt.formats.transcript_writer import save_transcript
from adapt.lexicon.entries import Entry
from adapt.transcript import TimedWord, Transcript


def timed(items):
    """From (word, the pause before it, its length)."""
    words, clock = [], 0.0
    for text, pause, length in items:
        words.append(TimedWord(text, text, round(clock + pause, 2), round(clock := clock + pause + length, 2), 1.0))
    return words


def spoken(text):
    """A bar is a pause of a second."""
    return timed((word.lstrip("|"), word.count("|"), 0.3) for word in text.split())


speech = st.lists(
    st.tuples(
        st.text("abc", min_size=1, max_size=16), st.sampled_from([0, 0, 0, 0.1, 0.6, 3, 20]), st.floats(0.05, 1.5)
    ),
    min_size=1,
    max_size=80,
)


@given(speech)
def test_captions_keep_every_word_within_the_limits(items):
    cues = make_cues(timed(items), ENGLISH)
    assert [word for cue in cues for line in cue.lines for word in line.split()] == [text for text, _, _ in items]
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 42 for cue in cues)
    assert all(1000 <= cue.end - cue.start <= 7000 for cue in cues)
    assert all(cue.end <= following.start for cue, following in pairwise(cues))


def test_captions_break_at_pauses_and_not_after_an_article():
    words = spoken("we looked inside the leaf |and there we found the green bodies that catch the light of the sun")
    assert [cue.lines for cue in make_cues(words, ENGLISH)] == [
        ("we looked inside the leaf",),
        ("and there we found the green bodies", "that catch the light of the sun"),
    ]


@pytest.mark.parametrize("name", ["Dr. |Osei", "Prof. ||Lund", "J. |R. |Firth", "St. |Ives", "e.g. |moss", "Mrs |Amin"])
@pytest.mark.parametrize("words_before", [2, 7, 14])
def test_no_line_ends_at_a_title_or_an_initial(name, words_before):
    cues = make_cues(spoken(f"{'then ' * words_before}{name} came over the hill and down to the shore"), ENGLISH)
    assert any(name.replace("|", "") in line for cue in cues for line in cue.lines)


def test_a_sentence_can_end_in_a_letter():
    cues = make_cues(spoken("Limes are rich in vitamin C. |The sailors knew that well."), ENGLISH)
    assert cues[0].lines == ("Limes are rich in vitamin C.",)


def test_a_word_has_a_cue_to_itself_only_between_long_pauses():
    cues = make_cues(spoken("Right. |We can start with the tides. |Good. |||Questions? |||None at all."), ENGLISH)
    assert [" ".join(cue.lines) for cue in cues] == [
        "Right. We can start with the tides. Good.",
        "Questions?",
        "None at all.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "^so it fell. ^then what? ^it's gone! “^really.” ^yes",
        "Use salt, e.g. rock salt, at 9 a.m. or in the U.S. with oil etc. and wait... for Dr. de Wit",
        'It broke. mRNA decays. numpy helps. example.org has it. "Why?" she asked. E. coli grows.',
    ],
)
def test_only_plain_words_that_start_a_sentence_gain_a_capital(text):
    """A caret marks each letter that should."""
    transcript = with_sentence_capitals(Transcript(tuple(spoken(text.replace("^", "")))), ENGLISH, keep={"numpy"})
    assert transcript.text == re.sub(r"\^(.)", lambda match: match[1].upper(), text)


def test_capitals_go_on_names_and_after_long_pauses_but_spellings_are_kept():
    words = spoken("so i met schrodinger in vienna |mrna is new |then plan b.")
    entries = [Entry("schrodinger", "Schrödinger"), Entry("mrna", "mRNA")]
    transcript = write_up(words, ENGLISH, Bias(Adaptation("", "default", entries), ENGLISH))
    assert transcript.text == "So I met Schrödinger in Vienna mRNA is new Then plan B"
    assert [word.word for word in transcript.words if word.is_new] == ["schrodinger", "mrna"]


def test_each_format_is_written_to_its_rules(tmp_path):
    transcript = Transcript(tuple(timed([("R&D", 3661.5, 0.5), ("<b>", 0, 1), ("next", 5, 1)])))
    expected = {
        "a.txt": "R&D <b>\nnext\n",
        "a.SRT": "1\n01:01:01,500 --> 01:01:03,200\nR&D <\u2060b>\n\n2\n01:01:08,000 --> 01:01:09,200\nnext\n\n",
        "a.vtt": "WEBVTT\n\n"
        "01:01:01.500 --> 01:01:03.200\nR&amp;D &lt;b&gt;\n\n01:01:08.000 --> 01:01:09.200\nnext\n\n",
    }
    for name, content in expected.items():
        save_transcript(transcript, tmp_path / name, ENGLISH)
        assert (tmp_path / name).read_text() == content


@given(speech, st.integers(16, 50), st.integers(1, 3))
def test_captions_keep_to_any_style(items, line_length, lines):
    cues = make_cues(timed(items), ENGLISH, CaptionStyle(line_length, lines))
    assert [word for cue in cues for line in cue.lines for word in line.split()] == [text for text, _, _ in items]
    assert all(len(cue.lines) <= lines and max(map(len, cue.lines)) <= line_length for cue in cues)


@pytest.mark.parametrize("speed", [20, 12])
def test_quick_speech_stays_on_screen_into_the_pause_after_it(speed):
    words = timed(
        [
            (word, 4 * (word == "Then"), 0.15)
            for word in ["Then", "everything", "happened", "remarkably", "quickly."] * 3
        ]
    )
    cues = make_cues(words, ENGLISH, CaptionStyle(reading_speed=speed))
    assert all(1000 * len(" ".join(cue.lines)) / (cue.end - cue.start) <= speed for cue in cues)
