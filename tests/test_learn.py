import json
import shutil

import pytest
from courses import replace_in, said_in, transcript_of, write_row
from english import ENGLISH
from hypothesis import given
from hypothesis import strategies as st

import adapt
from adapt import AdaptError, Options
from adapt.editing.files import TranscriptFiles
from adapt.editing.glossary_file import add_to_glossary
from adapt.editing.lessons import Lesson, lesson_from
from adapt.languages.base import open_language
from adapt.lexicon.word_lists import read_terms
from adapt.transcript import Change

NO_SEARCH = Options(search=["none"])


@pytest.mark.parametrize(
    ("machine", "edited", "terms"),
    [
        ("the two reins project began", "the TwoRains project began", {"TwoRains": ["two reins"]}),
        ("in late her up and times", "in late Harappan times", {"Harappan": ["her up and"]}),
        ("we use pytorch here", "we use PyTorch here", {"PyTorch": []}),
        ("it was Clecenes's law", "it was Cleisthenes's law", {"Cleisthenes": ["Clecenes"]}),
        ("at mow hen jo darrow we dug", "at Mohenjo-daro we dug", {"Mohenjo-daro": ["mow hen jo darrow"]}),
        (
            "a thy lack oid and rue bisco",
            "the thylakoid and rubisco",
            {"thylakoid": ["thy lack oid"], "rubisco": ["rue bisco"]},
        ),
        ("the ether torus is not ether", "the ITER torus is not ether", {"ITER": []}),
        ("he go their, and it's a cat", "He goes there and its a cut.", {}),
        ("two thylakoid lie here", "two thylakoids lie here", {}),
        ("the civilization ended. then war", "the civilisation ended; Then war", {}),
        ("we saw twenty one of them", "we saw 21 of them", {}),
        ("it ended so we left", "it ended. So we left", {}),
        ("we receive separate entities", "we recieve seperate entites", {}),
        ("a prior in the colon", "a prion in the codon", {"prion": ["prior"], "codon": ["colon"]}),
        ("it is so for any of them", "it IS so for ANY of them", {}),
    ],
)
def test_terms_are_learnt_and_grammar_is_not(machine, edited, terms):
    assert lesson_from(machine, edited, [], ENGLISH) == Lesson(terms)


def test_an_undone_change_is_no_term():
    lesson = lesson_from("thou mayest it so", "thou makest it so", [Change(0, 1, "makest", "mayest")], ENGLISH)
    assert lesson == Lesson(undone=[("makest", "mayest")])


@pytest.mark.parametrize(
    ("code", "machine", "edited", "terms"),
    [
        ("de", "die Eforen und der Hund kamen", "die Ephoren und die Hunde kamen", {"Ephoren": ["Eforen"]}),
        ("ja", "植物の陽力体について話す", "植物の葉緑体についても話す", {"葉緑体": ["陽力体"]}),
    ],
)
def test_other_languages_are_learnt_from(code, machine, edited, terms):
    assert lesson_from(machine, edited, [], open_language(code)) == Lesson(terms)


@pytest.mark.parametrize(
    "theirs",
    [
        "# Mine\r\nNguyen = W IH N\r\ncafé".encode("cp1252"),
        "word,note\nNguyen,a name\n".encode("utf-16"),
        b"Nguyen\n\n\n",
    ],
)
def test_a_glossary_keeps_its_lines_and_gains_each_thing_once(theirs, tmp_path):
    path = tmp_path / "glossary.txt"
    path.write_bytes(theirs)
    before = [term.text for term in read_terms(path)]
    add_to_glossary(Lesson({"TwoRains": ["two reins"], "Nguyen": []}, [("makest", "mayest")]), path)
    again = Lesson({"TwoRains": ["Two Reins", "a true rain"]}, [("makest", "mayest")])
    assert add_to_glossary(again, path) == Lesson({"TwoRains": ["a true rain"]})
    terms = {term.text: term for term in read_terms(path)}
    assert sorted(terms) == sorted([*before, "TwoRains", "mayest"])
    assert (terms["TwoRains"].pronunciations, terms["mayest"].keep) == (("two reins", "a true rain"), "makest")
    assert theirs.removeprefix(b"\xff\xfe").rstrip(b"\n") in path.read_bytes()


@given(
    st.from_regex(r"[A-Z][a-zé]{2,5}([ ,.+&-][A-Za-z]{2,4})?", fullmatch=True),
    st.sampled_from(["a is that", "ay bee", "x, y"]),
)
def test_whatever_is_learnt_reads_back(tmp_path_factory, term, hint):
    path = tmp_path_factory.mktemp("glossary") / "glossary.txt"
    add_to_glossary(Lesson({term: [hint]}), path)
    assert [(each.text, each.pronunciations) for each in read_terms(path)] == [(term, (hint,))]


def test_a_glossary_of_a_later_release_is_refused(tmp_path):
    (tmp_path / "glossary.txt").write_text("# Learnt by adapt (glossary format 2): more\nleaf\n")
    with pytest.raises(AdaptError, match="upgrade adapt"):
        read_terms(tmp_path / "glossary.txt")


def test_hints_and_undone_changes_reach_corrections_and_exports(tmp_path):
    (tmp_path / "words.txt").write_text(
        'TwoRains = true reins\nApeiron = a pay ron\nPyTorch\nkeep "pie torch", not "PyTorch"\n'
    )
    (tmp_path / "a.txt").write_text("The true reins project found the a pay ron with a pie torch.")
    fixed = adapt.correct(tmp_path / "a.txt", options=NO_SEARCH, words=tmp_path / "words.txt", keep=tmp_path / "model")
    assert fixed.content == "The TwoRains project found the Apeiron with a pie torch."
    exported = {name: adapt.export(tmp_path / "model", name).files[0] for name in ("speechmatics", "aws", "vosk")}
    assert json.loads(exported["speechmatics"].read_text())["additional_vocab"][0]["sounds_like"][0] == "true reins"
    assert "true-reins\t\t\tTwoRains\n" in exported["aws"].read_text()
    assert "tworains t r u r eI n z\n" in exported["vosk"].read_text()


def test_the_machines_transcript_is_found_by_itself(tmp_path, run):
    (tmp_path / "old.txt").write_text("In Athens, Clecenes drove out his rivals.")
    adapt.correct(tmp_path / "old.txt", options=NO_SEARCH, words=["Athens"]).save(tmp_path / "talk.txt")
    replace_in(tmp_path / "talk.txt", "Clecenes", "Cleisthenes")
    assert run("learn", "talk.txt", "--words", "new/glossary.txt").stdout.startswith(
        "  Cleisthenes <- Clecenes\nAdded 1"
    )
    shutil.copy(tmp_path / "talk.txt", tmp_path / "talk fixed.txt")
    assert adapt.learn(tmp_path / "talk fixed.txt", tmp_path / "other.txt").terms == {"Cleisthenes": ["Clecenes"]}


def test_learning_names_what_it_lacks_and_writes_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("In Athens, Cleisthenes drove out his rivals.")
    (tmp_path / "b.txt").write_text("The leaf is green all day long.")
    for original, glossary, cause in [
        (None, "g.txt", "--original"),
        ("b.txt", "g.txt", "too unlike"),
        ("b.txt", "a.txt", "inputs"),
    ]:
        with pytest.raises(AdaptError, match=cause):
            adapt.learn(tmp_path / "a.txt", tmp_path / glossary, original=original and tmp_path / original)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.txt", "b.txt"]


@pytest.mark.parametrize("ending", ["srt", "vtt", "txt", "json"])
def test_an_edit_to_any_format_reaches_the_others(ending, tmp_path):
    row = write_row(tmp_path / "row", "In Athens, Clecenes drove them out. They went to Sparta. And there they stayed.")
    replace_in(row / f"transcript.{ending}", "Clecenes", "Cleisthenes")
    edited = (row / f"transcript.{ending}").read_bytes()
    files = TranscriptFiles(row / "transcript.srt")
    files.save(files.captions)
    assert said_in(row) == {"In Athens, Cleisthenes drove them out. They went to Sparta. And there they stayed."}
    assert ending == "json" or (row / f"transcript.{ending}").read_bytes() == edited
    assert [word.start for word in files.transcript.words] == [
        word.start for word in transcript_of(files.transcript.text).words
    ]
    assert not TranscriptFiles(row / "transcript.srt").lesson
    assert (
        adapt.learn(row / "transcript.vtt", tmp_path / "g.txt").terms
        == files.lesson.terms
        == {"Cleisthenes": ["Clecenes"]}
    )


def test_new_times_notes_and_italics_are_kept(tmp_path):
    row = write_row(tmp_path / "row", "They went to Sparta. And there they stayed.")
    theirs = "1\r\n00:00:10,000 --> 00:00:12,000\r\n[music]\r\nThey went to <i>Sparta</i>.\r\n\r\n"
    (row / "transcript.srt").write_bytes(theirs.encode())
    files = TranscriptFiles(row / "transcript.srt")
    files.save(files.captions)
    assert (row / "transcript.srt").read_bytes() == theirs.encode()
    assert (
        row / "transcript.vtt"
    ).read_text() == "WEBVTT\n\n00:00:10.000 --> 00:00:12.000\n[music]\nThey went to Sparta.\n\n"
    assert all(10 <= word["start"] < 12 for word in json.loads((row / "transcript.json").read_text())["words"])


def test_formats_that_were_edited_differently_are_both_left(tmp_path):
    row = write_row(tmp_path / "row", "They went to Sparta.")
    replace_in(row / "transcript.srt", "Sparta", "Athens")
    replace_in(row / "transcript.txt", "Sparta", "Thebes")
    with pytest.raises(AdaptError, match="edited differently"):
        TranscriptFiles(row / "transcript.srt")


def test_a_fix_in_one_lecture_reaches_the_next_of_its_course_alone(fixtures, parakeet, tmp_path, monkeypatch):
    from adapt.engines.parakeet.encoder import Encoder

    monkeypatch.setattr("adapt.archive.local.affordable_workers", lambda: 1)
    monkeypatch.setattr("adapt.engines.parakeet.kept.cache_home", lambda: tmp_path / "cache")
    for name in ("greek/1", "greek/2", "roman/1"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(fixtures / "names.opus", tmp_path / f"in/{name}.opus")
        (tmp_path / f"in/{name}.abstract.txt").write_text("A city")
    out = tmp_path / "out"
    adapt.batch(tmp_path / "in", out, NO_SEARCH)
    (heard,) = (word for word in (out / "greek/1/transcript.txt").read_text().split() if word.startswith("Isi"))
    replace_in(out / "greek/1/transcript.srt", heard.rstrip(",."), "Isagoras")

    monkeypatch.setattr(Encoder, "encode", lambda *_: pytest.fail("the encoding was not kept"))
    results = adapt.batch(tmp_path / "in", out, NO_SEARCH)
    assert [(result.error, result.is_reused) for result in results] == [("", True), ("", False), ("", True)]
    has_term = [["Isagoras" in text for text in said_in(result.folder)] for result in results]
    assert has_term == [[True], [True], [False]]
    assert 'Isagoras = "Isi' in (out / "greek/glossary.txt").read_text()
    assert all(result.is_reused for result in adapt.batch(tmp_path / "in", out, NO_SEARCH))
