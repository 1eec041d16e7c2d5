import json
import logging

import pytest
from courses import FILLER, QUERIES, SPLIT_PHRASE, write_lectures, write_split_phrases
from transcript_samples import SAMPLES

import adapt
from adapt import AdaptError
from adapt.evaluation.search import score_search
from adapt.finding.passages import Line


def captions(lines):
    cues = (
        f"{n + 1}\n{n // 60:02}:{n % 60:02}:00,000 --> {n // 60:02}:{n % 60:02}:05,000\n{text}\n"
        for n, text in enumerate(lines)
    )
    return "\n".join(cues)


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "bio/1").mkdir(parents=True)
    (tmp_path / "bio/1/transcript.srt").write_text(
        captions([FILLER] * 61 + ["the <i>thylakoid</i> membrane"] + [FILLER] * 9)
    )
    (tmp_path / "bio/1/transcript.json").write_text(json.dumps({"text": "thylakoid"}))
    (tmp_path / "bio/1/meta.json").write_text(json.dumps({"title": "thylakoid"}))
    words = [
        {"word": f" {w}", "start": n, "end": n + 1} for n, w in enumerate(f"{FILLER} Schrödinger's membrane".split())
    ]
    (tmp_path / "cats.json").write_text(json.dumps({"segments": [{"text": "", "words": words}]}))
    return tmp_path


def found(query, folder):
    return [(match.recording, match.start) for match in adapt.find(query, folder).matches]


def test_passages_are_ranked_and_timed_by_their_best_line(archive, run):
    assert found("Thylakoids membrane", archive) == [("bio/1", 3660), ("cats", 8)]
    assert found("schrodinger’s", archive) == [("cats", 8)]
    assert run("find", "thylakoid", ".").stdout == f"bio/1  1:01:00  {FILLER} the thylakoid membrane {FILLER}\n"


def test_the_index_follows_the_transcripts(archive):
    assert found("rubisco", archive) == []
    (archive / "new.vtt").write_text("WEBVTT\n\n00:07.000 --> 00:09.000\nrubisco\n")
    (archive / "cats.json").unlink()
    assert found("rubisco schrodinger", archive) == [("new", 7)]


def test_a_bad_file_is_named_every_time_and_stops_nothing(archive):
    (archive / "bad.srt").write_bytes(b"\0\1\2")
    for _ in range(2):
        finding = adapt.find("thylakoid", archive)
        assert (len(finding.matches), "bad.srt" in finding.skipped[0]) == (1, True)


def test_a_query_is_only_words(archive):
    assert found('text:"thylakoid" AND -(*', archive) == [("bio/1", 3660)]
    with pytest.raises(AdaptError, match="no word"):
        adapt.find("the", archive)


def test_a_folder_without_transcripts_is_named_and_left_empty(tmp_path):
    with pytest.raises(AdaptError, match="holds no transcript"):
        adapt.find("leaf", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_search_is_scored_by_passage():
    said = [f"w{number}" for number in range(280)]
    reference, heard = list(said), list(said)
    reference[5] = reference[100] = reference[170] = reference[240] = heard[5] = "rubisco"
    heard[240] = "stomata"
    recall, precision = score_search([reference], [heard], ["rubisco", "stomata"])
    assert (recall.value, precision.value) == (0.25, 0.5)


def test_every_format_is_searched_and_rolling_lines_are_found_once(tmp_path):
    for name, (content, _) in SAMPLES.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "plain.json").write_text('{"title": "An abstract must not hide the text of its name"}')
    (tmp_path / "other.abstract.txt").write_text("ribosome")
    finding = adapt.find("ribosome", tmp_path, limit=100)
    assert finding.skipped == []
    assert {match.transcript.name: match.start for match in finding.matches} == {
        name: start or 0 for name, (_, start) in SAMPLES.items()
    }
    assert [match.snippet.count("ribosome") for match in finding.matches] == [1] * len(SAMPLES)


def test_an_index_of_an_older_layout_is_made_again(archive, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("adapt.finding.index._LAYOUT", 1)
        patch.setattr("adapt.finding.passages.lines_of", lambda _: [Line("stale", 0)])
        assert found("stale", archive)
    assert (found("stale", archive), found("thylakoid", archive)) == ([], [("bio/1", 3660)])


@pytest.fixture(scope="module")
def lectures(tmp_path_factory):
    return write_lectures(tmp_path_factory.mktemp("lectures"))


@pytest.mark.parametrize(("query", "course", "expected"), QUERIES)
def test_phrases_misspellings_variants_and_courses(lectures, query, course, expected):
    matches = adapt.find(query, lectures, course=course).matches
    assert sorted((match.recording, match.start) for match in matches) == expected


def test_a_phrase_that_spans_two_passages_is_found_once(tmp_path):
    expected = write_split_phrases(tmp_path)
    assert sorted(found(f'"{SPLIT_PHRASE}"', tmp_path)) == expected


def test_an_unknown_course_is_answered_with_those_that_there_are(lectures):
    with pytest.raises(AdaptError, match="the courses are art, bio, indus, sprachen"):
        adapt.find("colour", lectures, course="law")


def test_only_what_changed_is_indexed_again(archive, caplog):
    found("membrane", archive)
    (archive / "bio/1/transcript.srt").write_text(captions(["the inner membrane"]))
    (archive / "bio/glossary.txt").write_text("membrane")
    with caplog.at_level(logging.INFO, "adapt"):
        assert sorted(found("membrane thylakoid", archive)) == [("bio/1", 0), ("cats", 8)]
    assert "Indexing 1 of 2 transcripts" in caplog.text


def test_a_damaged_index_is_made_again(archive):
    found("membrane", archive)
    (archive / ".adapt-find/meta.json").write_text("{")
    assert found("thylakoid", archive) == [("bio/1", 3660)]
