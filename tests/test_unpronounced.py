"""Words without a pronunciation: a listed term in another script, and any word of a folder that has no model."""

import json
import shutil
import subprocess
import sys

import pytest

import adapt
from adapt.exporters.word_lists import LISTS
from adapt.lexicon.dictionary import look_up, read_dictionary

TERMS = ["東京", "東京 Skytree", "zorblax"]


@pytest.fixture(scope="module")
def words_only(tmp_path_factory, index):
    options = adapt.Options(search=[index], offline=True, words_only=True, size=5)
    return adapt.build(adapt.About("leaf"), tmp_path_factory.mktemp("listed") / "m", options, words=TERMS).folder


@pytest.fixture(scope="module")
def with_model(words_only, tmp_path_factory):
    return adapt.rebuild(shutil.copytree(words_only, tmp_path_factory.mktemp("rebuilt") / "m")).folder


def names(dropped):
    return [item.name for item in dropped]


def test_a_word_list_export_neither_imports_torch_nor_pronounces(words_only, tmp_path):
    program = """
import json, sys, adapt
for name in sys.argv[3:]:
    adapt.export(sys.argv[1], name, f"{sys.argv[2]}/{name}")
print(json.dumps(list(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", program, words_only, tmp_path, *LISTS])
    modules = set(json.loads(output))
    assert "adapt.exporters.word_lists" in modules
    assert modules.isdisjoint({"torch", "adapt.lexicon.g2p", "adapt.languages.en.pronounce"})
    assert set(TERMS) <= set((tmp_path / "list").read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize("name", LISTS)
def test_a_list_has_each_term_or_names_it(words_only, tmp_path, name):
    result = adapt.export(words_only, name, tmp_path / "list")
    is_spelt_out = name in ("aws", "sherpa-onnx")
    assert ("東京" in result.files[0].read_text(encoding="utf-8")) != is_spelt_out
    assert sorted(names(result.dropped)) == (TERMS[:2] if is_spelt_out else [])


@pytest.mark.parametrize(("name", "source"), [("vosk", "words_only"), ("vosk", "with_model"), ("kaldi", "words_only")])
def test_a_dictionary_is_made_on_demand_and_names_what_it_lacks(request, tmp_path, name, source):
    folder = request.getfixturevalue(source)
    result = adapt.export(folder, name, tmp_path)
    dictionary = result.files[0].read_text(encoding="utf-8")
    assert "zorblax" in dictionary
    assert "東京" not in dictionary
    assert names(result.dropped) == TERMS[:2]
    assert (result.written, result.not_allowed) == (len(adapt.load_adaptation(folder).words) - 1, 1)
    # Vosk would make up a pronunciation for any word of its text. Kaldi passes over a word that its lexicon lacks.
    assert ("東京" in result.files[1].read_text(encoding="utf-8")) == (name == "kaldi")


def test_explain_and_the_report_say_what_is_missing(words_only, with_model):
    assert "only the word list" in adapt.explain("東京", words_only)[0].reason
    assert "Pronunciation" not in (words_only / "report.html").read_text(encoding="utf-8")
    unpronounced, guessed = adapt.explain("東京 zorblax", with_model)
    assert (unpronounced.recognisable, guessed.recognisable) == (False, True)
    assert "no pronunciation" in unpronounced.reason
    assert (with_model / "report.html").read_text(encoding="utf-8").count("not in the dictionary") == 1


def test_a_rebuild_takes_a_given_pronunciation_and_keeps_a_new_row_without_one(with_model, tmp_path):
    folder = shutil.copytree(with_model, tmp_path / "m")
    assert names(adapt.load_adaptation(folder).dropped) == ["東京"]
    table = "word\tpronunciation\tsource\n東京\tT OW K Y OW\t\n京都\t\tmy notes\n"
    (folder / "words.tsv").write_text(table, encoding="utf-8")
    rebuilt = adapt.rebuild(folder)
    assert [entry.written for entry in rebuilt.words] == ["京都", "東京"]  # A new row comes first.
    assert {"東京", "京都"}.intersection(names(rebuilt.dropped)) == {"京都"}
    assert adapt.explain("東京", folder)[0].recognisable


def test_looking_up_one_word_agrees_with_reading_them_all(tmp_path):
    path = tmp_path / "words.dict"
    path.write_text("a AH\nab AE B # a note\na(2) EY\nc++\tS IY\n東京 T OW\n;; a comment\n", encoding="utf-8")
    dictionary = read_dictionary(path)
    assert dictionary["a"] == ["AH", "EY"]
    for word in (*dictionary, "c", "b", ";;", "."):
        assert look_up(word, path) == dictionary.get(word, [])
