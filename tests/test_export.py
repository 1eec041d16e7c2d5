import json
import re
import shutil
from dataclasses import replace

import assemblyai
import numpy as np
import pytest
from deepgram import DeepgramClient, DeepgramClientEnvironment
from english import ENGLISH, tokenise
from google.cloud import speech_v1, speech_v2
from hypothesis import given
from hypothesis import strategies as st
from pocketsphinx import Config, LogMath, NGramModel
from servers import Response
from speechmatics.batch import TranscriptionConfig
from tokenizers import Tokenizer

import adapt
from adapt import AdaptError
from adapt.exporters.phrases import Phrase, ranked_phrases
from adapt.exporters.word_lists import LISTS
from adapt.lexicon.entries import RankedTerm
from adapt.lm.io import read_language_model

OWN = ["Professor Okonjo", "Schrödinger", "DNA", "CO2", "DynamoDB", "a b c d e f g", "$CASH"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, fixtures, index):
    """Its list is long enough to fill every budget."""
    options = adapt.Options(search=[index], words_only=True)
    words = [*OWN, *filter(str.isalpha, ENGLISH.background.words[20_000:23_000])]
    return adapt.build(fixtures / "abstract.txt", tmp_path_factory.mktemp("export") / "m", options, words=words).folder


@pytest.fixture
def exported(folder, tmp_path):
    def write(name, **options):
        result = adapt.export(folder, name, tmp_path / name, **options)
        return result, result.files[0].read_bytes().decode()

    return write


@pytest.mark.parametrize("name", LISTS)
def test_every_entry_is_written_or_counted(exported, folder, name):
    result, text = exported(name)
    likely = sum(phrase.is_likely for phrase in ranked_phrases(adapt.load_adaptation(folder), ENGLISH))
    assert result.written + result.over_budget + result.not_allowed == likely
    assert "professor okonjo" in text.lower()
    assert (result.over_budget > 0) == (name not in ("list", "sherpa-onnx"))


def test_a_short_list_is_the_start_of_the_whole_one(exported):
    whole, azure = (exported(name)[1].splitlines() for name in ("list", "azure"))
    assert azure == whole[:500]
    assert whole.index("Schrödinger") < whole.index("chloroplast")


def test_a_limit_replaces_a_budget_unless_the_format_cannot_take_more(exported):
    assert [exported(name, limit=600)[0].written > 500 for name in ("azure", "deepgram")] == [True, False]


def test_aws_gets_its_table_spelt_its_way(exported):
    _, text = exported("aws")
    header, *rows = (line.split("\t") for line in text.removesuffix("\n").split("\n"))
    assert header == ["Phrase", "SoundsLike", "IPA", "DisplayAs"]
    assert 49_900 < len(text.encode()) <= 50_000
    said = {shown: phrase for phrase, _, _, shown in rows}
    expected = ["Professor-Okonjo", "Schrodinger", "D.N.A.", "C.O.-two", "Dynamo-D.B."]
    assert [said[term] for term in OWN[:5]] == expected


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Zl", "Zp"]), min_size=1, max_size=20)
    | st.sampled_from(["ABCs", "VX02Q"])
)
def test_no_term_breaks_a_targets_character_rules(text):
    aws, sherpa = (LISTS[name].entry(Phrase(text, 1, ENGLISH)) for name in ("aws", "sherpa-onnx"))
    assert aws is None or re.fullmatch(r"[A-Za-z][A-Za-z'.]*(-[A-Za-z][A-Za-z'.]*)*\t\t\t[^\t]+", aws)
    assert sherpa is None or re.fullmatch(r"[A-Z']+( [A-Z']+)* :\d\.\d", sherpa)
    assert {"ABCs": "A.B.C.-s", "VX02Q": "V.X.-zero-two-Q."}.get(text, "") in (aws or "")


@pytest.mark.parametrize("api", [speech_v1, speech_v2])
def test_google_reads_its_phrase_set(exported, api):
    result, text = exported("google")
    phrases = api.PhraseSet.from_json(text).phrases
    assert len(phrases) == 1000
    assert all(0 < phrase.boost <= 20 for phrase in phrases)
    assert [item.name for item in result.dropped if "not allow" in item.reason] == ["$CASH"]


def test_google_boosts_a_likelier_term_more(adaptation, tmp_path):
    phrases = json.loads(adapt.export(adaptation.folder, "google", tmp_path / "a.json").files[0].read_bytes())[
        "phrases"
    ]
    assert phrases[0]["boost"] > phrases[-1]["boost"]


def test_assemblyai_and_speechmatics_read_their_lists(exported):
    result, text = exported("assemblyai")
    terms = assemblyai.TranscriptionConfig(**json.loads(text)).raw.keyterms_prompt
    assert len(" ".join(terms).split()) == 200
    assert [item.name for item in result.dropped if "not allow" in item.reason] == ["a b c d e f g"]
    vocabulary = TranscriptionConfig(**json.loads(exported("speechmatics")[1])).to_dict()["additional_vocab"]
    assert len(vocabulary) == 1000
    assert {"content": "CO2", "sounds_like": ["c o two"]} in vocabulary


def test_deepgrams_client_sends_each_term_as_a_keyterm(exported, serve):
    server, options = serve(lambda _: Response({"request_id": "1"})), json.loads(exported("deepgram")[1])
    places = dict.fromkeys(vars(DeepgramClientEnvironment.PRODUCTION), server.url)
    client = DeepgramClient(api_key="none", environment=DeepgramClientEnvironment(**places))
    client.listen.v1.media.transcribe_url(url=server.url, **options)
    assert server.requests[0].values["keyterm"] == options["keyterm"]
    assert 80 < len(options["keyterm"]) <= 100


def test_a_whisper_prompt_fills_its_tokens_and_no_more(exported, tiny):
    _, text = exported("whisper", whisper_model=tiny)
    tokens = Tokenizer.from_file(str(tiny / "tokenizer.json")).encode(f" {text.strip()}", add_special_tokens=False)
    assert 213 < len(tokens) <= 223


def test_vosk_gets_its_own_phones_and_sentences(adaptation, tmp_path):
    adapt.export(adaptation.folder, "vosk", tmp_path)
    assert "chloroplast k l O r @ p l { s t" in (tmp_path / "extra.dic").read_text().splitlines()
    assert any(" thylakoid " in line for line in (tmp_path / "extra.txt").read_text().splitlines())


def by_pocketsphinx(path, words):
    config, logs = Config(loglevel="FATAL"), LogMath()
    model, said = NGramModel(config, logs, path), ["<s>", *words, "</s>"]
    return [logs.log_to_log10(model.prob(said[: n + 1][::-1][:3])) for n in range(1, len(said))]


def test_another_reader_agrees_with_the_model_that_kaldi_gets(adaptation, base, tmp_path):
    adapt.export(adaptation.folder, "kaldi", tmp_path)
    ours = read_language_model(adaptation.folder / "adapted.lm.bin")
    words = tokenise("Every chloroplast is filled with thylakoid membranes, which we will talk about.")
    expected = np.log10(ours.probabilities(ours.encode([words]))[1:])
    assert by_pocketsphinx(str(tmp_path / "lm.arpa"), words) == pytest.approx(expected, abs=2e-3)
    rows = [line.split("\t") for line in (tmp_path / "lexiconp.txt").read_text().splitlines()]
    assert adaptation.new_words < {word for word, _, _ in rows}
    assert {phone for _, _, phones in rows for phone in phones.split()} <= base.phones


def test_two_terms_that_differ_by_more_than_case_are_both_exported(adaptation):
    terms = [RankedTerm(written.lower(), written, 1, 1) for written in ("Maße", "Masse")]
    assert [phrase.text for phrase in ranked_phrases(replace(adaptation, terms=terms), ENGLISH)] == ["Maße", "Masse"]


def test_an_export_never_harms_or_misreads_its_folder(folder, tmp_path, run):
    shutil.copytree(folder, tmp_path / "m")
    assert run("export", "m", "--format", "Azure").stdout.endswith("did not fit.\n")
    assert (tmp_path / "m.azure.txt").exists()
    for arguments, cause in (
        (["list", tmp_path / "m/words.tsv"], "inside"),
        (["x"], "no format"),
    ):
        with pytest.raises(AdaptError, match=cause):
            adapt.export(tmp_path / "m", *arguments)
    (tmp_path / "m/words.tsv").write_text("word\nleaf\n")
    with pytest.raises(AdaptError, match="was edited"):
        adapt.export(tmp_path / "m", "list")
