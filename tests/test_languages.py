import json
import shutil
from dataclasses import replace

import pytest

import adapt
from adapt import About, AdaptError, Options
from adapt.adaptation.bias import Bias
from adapt.correction.glossary import Glossary
from adapt.correction.spans import UNSEEN
from adapt.formats.files import read_text
from adapt.languages.base import open_language
from adapt.languages.detect import detect_language
from adapt.languages.names import ADAPTABLE
from adapt.search.cache import Cache
from adapt.search.provider import DateWindow
from adapt.search.sources import open_source

NO_SEARCH = Options(search=["none"])
SPARTA = About("Sparta", "Die Verfassung der Stadt und die Macht der Könige im alten Griechenland.")
PAGES = [
    "In Sparta wählte das Volk die Ephoren. Die Ephoren überwachten die Könige, und die Gerusia beriet sie. "
    "Die Gerusia war der Rat der Alten. Das Ephorat lag an der Großgrundstraße, wie die Großgrundstraße bezeugt. "
    "Und die Großgrundstraße ist noch da.",
    "Die Spartaner hatten zwei Könige. Die Spartaner fürchteten die Heloten und die Ephoren der Stadt Sparta.",
    "Der Wellensittich lebt in Australien und ist ein kleiner Vogel, der in großen Schwärmen fliegt.",
]


@pytest.fixture(scope="module")
def clips(fixtures):
    return fixtures / "languages"


@pytest.fixture(scope="module")
def german_index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("de")
    (folder / "pages.jsonl").write_text("\n".join(json.dumps({"title": "Seite", "text": text}) for text in PAGES))
    assert adapt.build_index([folder / "pages.jsonl"], folder / "index").language == "de"
    return folder / "index"


@pytest.fixture(scope="module")
def sparta(german_index, tmp_path_factory):
    words = ["Maße", "Masse", "Κλεισθένης", "Клисфен", "Pipeline"]
    return adapt.build(SPARTA, tmp_path_factory.mktemp("sparta") / "a", Options(search=[german_index]), words=words)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (SPARTA.text, "de"),
        ("Histoire de la Grèce antique", "fr"),
        ("Фотосинтез у растений", "ru"),
        ("光合成について", "ja"),
        ("How plants turn light into sugar, and what is left of it", "en"),
        ("Les Misérables", None),
        ("Nash Equilibrium", None),
    ],
)
def test_a_language_is_named_only_when_the_text_shows_it(text, code):
    assert detect_language(text) == code


def test_a_language_may_be_given_as_people_write_it():
    assert {Options(language=given).language for given in ("de", "DE", "de-AT", "German")} == {"de"}
    with pytest.raises(AdaptError, match="no language 'klingon'"):
        Options(language="klingon")


def test_each_adaptable_language_has_a_word_list_and_can_stem():
    import wordfreq

    assert {"sh" if code == "hr" else code for code in ADAPTABLE} <= wordfreq.available_languages().keys()
    assert all(open_language(code).stem(["fotosinteza"])[0].startswith("fotos") for code in ADAPTABLE)


@pytest.mark.parametrize(("source", "host"), [("wikipedia", "de.wikipedia.org"), ("wikipedia:fr", "fr.wikipedia.org")])
def test_wikipedia_is_that_of_the_language(source, host, tmp_path):
    assert host in open_source(source, Cache(tmp_path), DateWindow(), (), open_language("de")).name


@pytest.mark.parametrize(("code", "encoding"), [("ru", "cp1251"), ("ja", "cp932"), ("de", "cp1252"), ("fr", "cp1252")])
def test_a_text_is_read_in_its_countrys_encoding(clips, code, encoding, tmp_path):
    text = (
        "今日は日本の歴史についてお話しします。"
        if code == "ja"
        else (clips / f"{code}.txt").read_text(encoding="utf-8")
    )
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


def test_every_letter_survives_in_lists_exports_and_edits(sparta, tmp_path):
    folder = shutil.copytree(sparta.folder, tmp_path / "a")
    assert (sparta.language, sparta.has_model) == ("de", False)
    with (folder / "words.tsv").open("a", encoding="utf-8") as table:
        table.write("Übermaß\n")
    assert not adapt.rebuild(folder).has_model
    for name in ("list", "azure", "sherpa-onnx", "aws"):
        text = adapt.export(folder, name).files[0].read_text(encoding="utf-8")
        assert not [
            term
            for term in ("Maße", "Masse", "Κλεισθένης", "Клисфен", "Übermaß", "Großgrundstraße")
            if term not in text
        ]
    assert [each.recognisable for each in adapt.explain("Gerusia Hund Zorblax", folder)] == [True, True, False]
    with pytest.raises(AdaptError, match="none for German"):
        adapt.export(folder, "kaldi")


def test_german_forms_compounds_and_english_terms_are_words(sparta):
    glossary = Glossary(Bias(sparta, open_language("de")))
    assert min(map(glossary.rate, ["ephorats", "ephorenversammlung"])) > 10 * UNSEEN == 10 * glossary.rate("xforenzq")
    assert glossary.written("ephorats") == "Ephorats"
    assert glossary.language.foreign_sayings(["pipeline", "hund"]) == {"pipeline": "peiplein"}


def test_german_captions_are_corrected_and_right_ones_left(sparta, tmp_path):
    right = "Am 4. Mai kam z. B. die große Ephorenversammlung, bzw. der Rat, der die Straßen prüft. "
    (tmp_path / "a.txt").write_text(f"{right}Die Spartaner wählten die Ephorren.", encoding="utf-8")
    assert (
        adapt.correct(tmp_path / "a.txt", model=sparta.folder).content == f"{right}Die Spartaner wählten die Ephoren."
    )


def test_an_index_of_another_language_is_named(index, tmp_path):
    with pytest.raises(AdaptError, match=r"is in German, but the index .* is in English"):
        adapt.build(SPARTA, tmp_path / "a", Options(search=[index]))


def test_german_is_heard_and_adapted_to_whatever_the_title_is_in(clips, german_index, index, parakeet):
    about = About("The kings of Sparta and the power that they had")
    result = adapt.transcribe(clips / "de.opus", about, Options(search=[index, german_index]))
    assert (result.language.code, result.adaptation.language) == ("de", "de")
    assert "Ephoren" not in result.first_pass.text
    assert all(words in result.transcript.text for words in ("fünf Ephoren", "saßen", "großen Straße"))


@pytest.mark.parametrize(
    ("code", "term", "kept"),
    [("fr", "chloroplaste", "l'énergie de la lumière"), ("ru", "растения", "получают энергию")],
)
def test_a_clip_goes_from_audio_to_captions(clips, parakeet, code, term, kept, tmp_path):
    result = adapt.transcribe(clips / f"{code}.opus", options=NO_SEARCH, words=[term])
    result.save(tmp_path / "a.srt")
    captions = " ".join((tmp_path / "a.srt").read_text(encoding="utf-8").split())
    assert (result.language.code, term in captions, kept in result.transcript.text) == (code, True, True)


def test_whisper_writes_japanese_with_the_users_terms_in_short_lines(clips, tiny, tmp_path, caplog):
    options = Options(whisper_model=tiny)
    result = adapt.transcribe(clips / "ja.opus", options=options, words=[adapt.Term("私", sounds_like=("わたし",))])
    result.save(tmp_path / "a.vtt")
    lines = [line for line in (tmp_path / "a.vtt").read_text(encoding="utf-8").splitlines()[1:] if "-->" not in line]
    assert "There is no adaptation for Japanese" in caplog.text
    assert "".join(lines) == result.transcript.text.replace(" ", "")
    assert all(words in result.transcript.text for words in ("歴史について", "私は"))
    assert max(map(len, lines)) <= 16
    assert not any(line.startswith(("、", "。")) for line in lines)


@pytest.mark.parametrize(
    ("clip", "about", "options", "advice"),
    [
        ("ja", None, Options(language="ja"), "Parakeet cannot write Japanese; use --engine whisper"),
        ("ja", About("日本の歴史について"), Options(), "Parakeet cannot write Japanese; use --engine whisper"),
        ("id", None, Options(), "not seem to be in any of Parakeet's 25 languages. Use --engine whisper"),
        ("de", SPARTA, Options(engine="pocketsphinx"), "PocketSphinx cannot write German; use --engine parakeet"),
    ],
)
def test_an_engine_that_lacks_the_language_names_one_that_has_it(clips, parakeet, clip, about, options, advice):
    with pytest.raises(AdaptError, match=advice):
        adapt.transcribe(clips / f"{clip}.opus", about, replace(options, search=["none"]), words=["Sparta"])


def test_each_row_of_a_batch_has_its_own_language(german_index, index, tmp_path, monkeypatch):
    monkeypatch.setattr("adapt.archive.local.affordable_workers", lambda: 1)
    rows = [{"id": "de", "title": SPARTA.title, "abstract": SPARTA.abstract}, {"id": "en", "title": "leaf"}]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    results = adapt.batch(
        tmp_path / "rows.jsonl", tmp_path / "out", Options(search=[index, german_index], words_only=True)
    )
    assert [(result.language, result.error) for result in results] == [("de", ""), ("en", "")]


def test_a_classifier_is_trained_in_the_lectures_language(german_index, one_thread, tmp_path):
    rows = [{"id": str(number), "title": "Sparta", "transcript": text} for number, text in enumerate(PAGES[:2])]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = Options(search=[german_index])
    adapt.train(tmp_path / "rows.jsonl", tmp_path / "rows.jsonl", tmp_path / "own", options)
    options = replace(options, classifier=tmp_path / "own")
    assert adapt.evaluate_words(tmp_path / "rows.jsonl", options).scores[0].recovered[100].value == 1
    with pytest.raises(AdaptError, match="cannot rank English"):
        adapt.build(About("leaf"), tmp_path / "a", options)
