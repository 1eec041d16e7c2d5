"""Each recipe runs whole on a tiny input, and what it writes is read by the code that reads the shipped file."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from servers import DOCUMENTS

from adapt.lexicon.g2p import G2P
from adapt.lexicon.guesses import USUAL, guess
from adapt.lm.io import read_language_model
from adapt.resources import BUNDLED, TrainedFile, unpack_words

pytestmark = pytest.mark.usefixtures("one_thread")

RECIPES = Path(__file__).parent.parent / "recipes"


@pytest.fixture
def run_recipe(monkeypatch):
    """Run a recipe as a script, but in this process, which has the libraries loaded."""

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [str(script), *map(str, arguments)])
        runpy.run_path(str(RECIPES / script), run_name="__main__")

    return run


@pytest.fixture
def lectures(tmp_path):
    rows = ({"id": name, "title": name.replace("-", " "), "transcript": text} for name, text in DOCUMENTS.items())
    (tmp_path / "lectures.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "lectures.jsonl"


def read_like_shipped(path):
    """Read a file's arrays, which must have the names and types of the shipped file's, and no NaN."""
    arrays = load_file(path)
    types = {name: array.dtype for name, array in load_file(BUNDLED.path(path.name)).items()}
    assert {name: array.dtype for name, array in arrays.items()} == types
    assert all(np.isfinite(array).all() for array in arrays.values())
    return arrays


def shapes(arrays):
    return {name: array.shape for name, array in arrays.items()}


def test_only_open_documents_are_trained_on_and_none_holds_a_posed_transcript(run_recipe, tmp_path):
    licences = ["CC BY-SA 3.0", "CC BY 4.0", "MIT"] * 2 + ["CC BY-NC-SA 4.0", "CC BY-ND 4.0", "GFDL 1.1+", ""]
    texts = [
        " ".join(f"{'plant' if n % 2 else 'w' + 'abcdefghij'[row] + 'xyz'[n % 3] * (n // 40)}" for n in range(1500))
        for row in range(10)
    ]
    rows = (
        {"url": str(n), "title": "plant", "text": f"{texts[n]}", "licence": each} for n, each in enumerate(licences)
    )
    (tmp_path / "shard.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run_recipe("open_collection.py", tmp_path / "shard.jsonl", tmp_path / "open", "--lectures", 3)
    collection, train, dev = ((tmp_path / f"open/{name}.jsonl").read_text() for name in ("collection", "train", "dev"))
    assert not [letter for letter in "ghij" if f" w{letter}" in collection + train + dev]
    posed = [json.loads(line)["transcript"] for line in (train + dev).splitlines()]
    assert len(posed) == 3
    assert not [transcript for transcript in posed if transcript[2000:4000] in collection]


def test_the_classifier_is_trained_without_a_prior(run_recipe, lectures, index, tmp_path):
    shutil.copytree(index, tmp_path / "index")
    for name in ("train", "dev"):
        shutil.copy(lectures, tmp_path / f"{name}.jsonl")
    run_recipe("classifier.py", tmp_path, tmp_path / "classifier.safetensors")
    arrays = read_like_shipped(tmp_path / "classifier.safetensors")
    assert shapes(arrays) == shapes(load_file(BUNDLED.path("classifier.safetensors")))


def test_one_make_target_writes_every_shipped_file_and_reads_no_lecture():
    steps = subprocess.run(
        ["make", "-n", "models", "DATA=data", "WITH_G2P=1"],
        cwd=RECIPES.parent,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert all(f" models/{name}" in steps for name in TrainedFile)
    assert all((RECIPES / name).is_file() for name in re.findall(r"recipes/(\S+)", steps))
    assert "data/lectures" not in steps


def test_the_background_counts_the_words_of_four_or_more_documents(run_recipe, tmp_path):
    texts = [*DOCUMENTS.values()] * 4 + ["We met a zorbling."] * 3 + ["We met Quillon and saw Quillon leave."] * 5
    (tmp_path / "shard.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    run_recipe("background.py", tmp_path / "shard.jsonl", tmp_path / "background.safetensors")
    arrays = read_like_shipped(tmp_path / "background.safetensors")
    words = unpack_words(arrays["words"])
    assert "zorbling" not in words
    name = words.index("quillon")
    assert unpack_words(arrays["written"])[name] == "Quillon"
    assert (arrays["document_counts"][name], arrays["counts"][name]) == (5, 10)


def test_letter_case_is_counted_inside_sentences_of_free_texts(run_recipe, tmp_path):
    rows = [{"text": "They saw a robin, and a wren, once."}] * 3 + [{"transcript": "Wren met with Robin today."}]
    rows = [row | {"licence": "CC BY 4.0"} for row in rows]
    rows += [{"text": "They saw a Wren, and a finch, once.", "licence": "CC BY-NC 4.0"}] * 3
    (tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run_recipe("letter_case.py", tmp_path / "texts.jsonl", tmp_path / "letter-case.safetensors")
    arrays = read_like_shipped(tmp_path / "letter-case.safetensors")
    shares = dict(zip(unpack_words(arrays["words"]), arrays["shares"] / 255, strict=True))
    assert shares["robin"] == pytest.approx(3 / 4, abs=0.01)
    assert shares["wren"] == 1
    assert "finch" not in shares


def test_the_lecture_model_learns_the_lectures_phrases(run_recipe, lectures, base, tmp_path):
    (tmp_path / "pages.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in [*DOCUMENTS.values()] * 4))
    run_recipe("lecture_model.py", tmp_path / "pages.jsonl", lectures, tmp_path / "lectures.lm.bin")
    model = read_language_model(tmp_path / "lectures.lm.bin")
    assert model.words == base.lm.words
    said, unsaid = (model.probabilities(model.encode([[word, "dioxide"]]))[2] for word in ("carbon", "volcano"))
    assert said > 10 * unsaid


def test_letter_to_sound_learns_to_read_words_that_it_has_not_seen(run_recipe, tmp_path, capsys):
    consonants = {letter: letter.upper() for letter in "bdfgklmnpst"}
    vowels = {"a": "AA", "e": "EH", "i": "IY", "o": "OW", "u": "UW"}
    words = [first + vowel + last for first in consonants for vowel in vowels for last in "stn"]
    lines = (" ".join([word, *map((consonants | vowels).get, word)]) for word in words)
    (tmp_path / "words.dict").write_text("\n".join(lines))
    settings = ["--width", 64, "--dropout", 0, "--epochs", 200]
    run_recipe("letter_to_sound.py", tmp_path / "words.dict", tmp_path / "model", *settings)
    test_error = capsys.readouterr().out.rpartition("test: ")[2].partition("%")[0]
    assert float(test_error) < 20
    assert G2P.load(tmp_path / "model").guess(["bat"])["bat"][0][0] == "B AA T"


def test_the_stored_guesses_are_the_models_own_for_unknown_words(run_recipe, base, tmp_path):
    run_recipe("guesses.py", tmp_path / "guesses.safetensors", "--most", 20)
    arrays = read_like_shipped(tmp_path / "guesses.safetensors")
    words = unpack_words(arrays["words"])
    assert len(words) == 20
    assert not base.vocabulary & set(words)
    fresh = guess(words, BUNDLED, replace(USUAL, uses_stored=False))
    assert [said.split("|") for said in unpack_words(arrays["pronunciations"])] == [fresh[word] for word in words]


def test_fusion_gives_a_network_for_every_subset_and_pooling(run_recipe, lectures, index, tmp_path):
    run_recipe("fusion.py", lectures, index, tmp_path / "fusion.safetensors", "--steps", 20)
    arrays = read_like_shipped(tmp_path / "fusion.safetensors")
    assert shapes(arrays) == shapes(load_file(BUNDLED.path("fusion.safetensors")))
    assert arrays["output_bias"].all()  # These start at zero.


def test_the_judge_is_fitted_on_whispers_errors(recordings, index, tiny, tmp_path, monkeypatch):
    main = runpy.run_path(str(RECIPES / "judge.py"))["main"]
    monkeypatch.setitem(main.__globals__, "MODELS", [str(tiny)])
    monkeypatch.setattr(sys, "argv", ["judge.py", str(recordings), str(index), str(tmp_path / "judge.safetensors")])
    main()
    arrays = read_like_shipped(tmp_path / "judge.safetensors")
    assert shapes(arrays) == shapes(load_file(BUNDLED.path("judge.safetensors")))
    assert all(weights.any() for weights in arrays.values())


def test_parakeets_judge_and_the_error_rates_are_fitted_on_its_errors(
    run_recipe, fixtures, index, parakeet, tiny, tmp_path
):
    talk = tmp_path / "talks/athens"
    talk.mkdir(parents=True)
    shutil.copy(fixtures / "names.opus", talk / "audio.opus")
    shutil.copy(fixtures / "names.txt", talk / "transcript.txt")
    (talk / "abstract.txt").write_text("Athens and Sparta")
    run_recipe("parakeet_judge.py", talk.parent, index, tmp_path / "parakeet-judge.safetensors")
    run_recipe("error_rates.py", talk.parent, tmp_path / "error-rates.safetensors", "--whisper-model", tiny)
    assert shapes(read_like_shipped(tmp_path / "error-rates.safetensors")) == shapes(
        load_file(BUNDLED.path("error-rates.safetensors"))
    )
    arrays = read_like_shipped(tmp_path / "parakeet-judge.safetensors")
    assert shapes(arrays) == shapes(load_file(BUNDLED.path("parakeet-judge.safetensors")))
    assert all(weights.any() for weights in arrays.values())


def test_a_synthetic_talk_is_plain_prose_with_some_rare_words():
    passage_in = runpy.run_path(str(RECIPES / "synthetic_talks.py"))["passage_in"]
    plain = "The leaf is green and it makes sugar all day long. " * 2
    rare = "The thylakoid is green and it makes sugar all day long. "
    assert passage_in(plain * 30) is None
    passage = passage_in(f"{plain}{rare}It has 3 [sic] parts of some size or other. " * 10)
    assert "thylakoid" in passage
    assert "[" not in passage


def test_the_fixture_cache_is_what_its_recipe_writes(run_recipe, fixtures, tmp_path):
    shutil.copytree(RECIPES, tmp_path / "recipes")
    shutil.copytree(fixtures, tmp_path / "fixtures", ignore=shutil.ignore_patterns("cache"))
    run_recipe(tmp_path / "recipes/fixture_cache.py")
    fresh, committed = (
        {entry.name: entry.read_text() for entry in (folder / "cache").iterdir()}
        for folder in (tmp_path / "fixtures", fixtures)
    )
    assert fresh == committed, "run recipes/fixture_cache.py"
