"""What holds for any engine: it is found by its name, and gets from an adaptation only what it needs."""

from dataclasses import replace

import pytest
from english import ENGLISH

import adapt
from adapt import AdaptError, Options
from adapt.engines.base import Decoded, FirstPass
from adapt.resources import BUNDLED, TrainedFile, load_arrays, save_arrays
from adapt.text.letter_case import save_shares
from adapt.transcript import TimedWord, Transcript


class Echo:
    """A plug-in engine, and its own recognition, that says the best word of any adaptation."""

    name = "echo"
    uses_dictionary = False
    language = ENGLISH

    def __init__(self, options):
        pass

    def prepare(self, progress):
        pass

    def fingerprint(self):
        return ""

    def listen(self, recording, scratch, progress):
        return self

    def expect(self, language_code):
        pass

    def first_pass(self):
        return FirstPass("the color of a leaf", 1.0)

    def decode(self, bias, passes):
        texts = ["color", bias.adaptation.words[0].written]
        return Decoded(Transcript(tuple(TimedWord(t, t, n, n + 1, 1.0) for n, t in enumerate(texts))), None, 0.0)


@pytest.fixture
def echo(tmp_path, monkeypatch):
    package = tmp_path / "site/echo-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: echo\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[adapt.engines]\necho = {__name__}:Echo\n")
    monkeypatch.syspath_prepend(package.parent)
    return Options(search=["none"], engine="echo")


def test_a_plug_in_engine_goes_through_transcribe_and_batch(echo, fixtures, tmp_path):
    result = adapt.transcribe(fixtures / "clip.opus", None, replace(echo, spelling="british"), words=["Zorblax"])
    assert result.transcript.text == "colour Zorblax"
    assert [(change.before, change.after) for change in result.transcript.changes] == [("color", "colour")]
    (tmp_path / "m.csv").write_text(f"id,title,audio\na,leaf,{fixtures / 'clip.opus'}\n")
    adapt.batch(tmp_path / "m.csv", tmp_path / "out", echo, words=["Zorblax"])
    assert (tmp_path / "out/a/transcript.txt").read_text() == "color Zorblax\n"


def test_an_unknown_engine_is_refused(echo, fixtures):
    with pytest.raises(AdaptError, match="no engine 'kaldi'; choose parakeet or pocketsphinx or whisper or echo"):
        adapt.transcribe_with(fixtures / "clip.opus", None, Options(engine="kaldi"))


def test_words_kept_by_one_engine_serve_another_and_are_only_read(echo, fixtures, tmp_path):
    kept = tmp_path / "kept"
    adapt.transcribe(fixtures / "terms.opus", None, echo, words=["Okonjo", "PyTorch", "Good", "東京"], keep=kept)
    before = {file.name: file.read_bytes() for file in kept.iterdir()}
    assert "adapted.dict" not in before
    assert not any(entry.pronunciations for entry in adapt.load_adaptation(kept).words)
    assert (
        "Okonjo" in adapt.transcribe_with(fixtures / "terms.opus", kept, Options(engine="pocketsphinx")).transcript.text
    )
    assert {file.name: file.read_bytes() for file in kept.iterdir()} == before


def test_pocketsphinx_writes_no_capitals_for_a_listed_common_word(fixtures):
    options = Options(search=["none"], engine="pocketsphinx")
    result = adapt.transcribe(fixtures / "clip.opus", None, options, passes=1, words=["Will", "IT", "RuBisCO"])
    assert "we will look inside" in result.transcript.text
    assert "turns it into" in result.transcript.text
    assert {word.text for word in result.transcript.words if word.is_new} <= {"RuBisCO"}


def test_a_pack_replaces_the_files_that_it_has(tmp_path):
    save_shares({"nasa": 1.0}, tmp_path / TrainedFile.LETTER_CASE)
    (tmp_path / "a.txt").write_text("they went to nasa")
    options = Options(search=["none"])
    for pack, expected in ((BUNDLED, "NASA"), (adapt.ModelPack(tmp_path), "nasa")):
        result = adapt.correct(tmp_path / "a.txt", None, replace(options, pack=pack), words=["NASA"])
        assert result.content == f"they went to {expected}"


def test_a_classifier_says_when_its_table_has_changed(listing, tmp_path, caplog):
    adapt.build(adapt.About("leaf"), tmp_path / "a", listing)
    assert not caplog.messages
    table = BUNDLED.path(TrainedFile.BACKGROUND)
    arrays = load_arrays(table, "background", 1)
    save_arrays(tmp_path / table.name, "background", 1, arrays | {"counts": arrays["counts"] + 1})
    adapt.build(adapt.About("leaf"), tmp_path / "a", replace(listing, pack=adapt.ModelPack(tmp_path)))
    assert ["another background table" in message for message in caplog.messages] == [True]
