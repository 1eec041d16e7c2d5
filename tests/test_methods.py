import json
import math
from collections import Counter
from dataclasses import replace

import pytest
from english import ENGLISH, tokenise
from servers import DOCUMENTS

import adapt
from adapt import About, AdaptError, Options
from adapt.adaptation.pipeline import Adapter
from adapt.evaluation.plots import save_plot
from adapt.evaluation.tables import word_tables
from adapt.evaluation.word_selection import EVERY_METHOD
from adapt.lm.io import read_language_model
from adapt.ranking.frequencies import Pool
from adapt.text.context import TalkContext

ABOUT = About("The leaf and the thylakoid")


def ranked(listing, folder, method, about=ABOUT):
    return [entry.word for entry in adapt.build(about, folder / "a", replace(listing, method=method)).words]


@pytest.fixture(scope="module")
def lectures(tmp_path_factory):
    """Each fixture document stands as the transcript of a lecture with its name."""
    path = tmp_path_factory.mktemp("lectures") / "lectures.jsonl"
    rows = ({"id": name, "title": name.replace("-", " "), "transcript": text} for name, text in DOCUMENTS.items())
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_the_papers_features_follow_its_formulas(listing):
    adapter = Adapter(listing)
    candidates = adapter.candidates(TalkContext(ABOUT), adapter.search(TalkContext(ABOUT)))
    evidence = candidates.evidence
    documents = [tokenise(document.text) for document in evidence.documents]
    count = sum(words.count("stomata") for words in documents)
    tf = count / sum(map(len, documents))
    idf = math.log(len(documents) / sum("stomata" in words for words in documents))
    place = candidates.words.index("stomata")
    for pool in (Pool([evidence]), Pool([evidence, evidence])):
        features = pool.paper_features(candidates)
        values = [features[name][place] for name in ("tf", "tfidf", "ttf", "ttfidf", "wfreq")]
        assert values == pytest.approx([tf, tf * idf, math.log(1 + tf), math.log(1 + tf) * idf, count])


def test_null_takes_only_the_abstracts_words(listing, tmp_path):
    assert ranked(listing, tmp_path, "null") == ["thylakoid"]


def test_greedy_takes_every_retrieved_word_whatever_the_size(listing, tmp_path, base):
    result = adapt.build(ABOUT, tmp_path / "a", replace(listing, method="greedy", size=1))
    retrieved = Counter(word for source in result.sources for word in tokenise(DOCUMENTS[source.title]))
    unknown = {
        word: count for word, count in retrieved.items() if word not in base.vocabulary and ENGLISH.is_rankable(word)
    }
    assert [unknown[entry.word] for entry in result.words] == sorted(unknown.values(), reverse=True)


def test_concept_vectors_put_words_of_the_topic_first(listing, tmp_path):
    words = ranked(replace(listing, size=20_000), tmp_path, "ohtsuki", About("volcano lava eruption light"))
    assert words.index("pyroclastic") < 100 < words.index("organelles")


def test_kemps_method_holds_the_vocabulary_at_its_size(index, tmp_path, base):
    adapt.build(ABOUT, tmp_path / "a", Options(search=[index], method="kemp", size=40))
    model = read_language_model(tmp_path / "a/adapted.lm.bin")
    assert len(model.words) == len(base.lm.words)
    retired = [base.lm.ids[word] for word in base.lm.ids.keys() - model.ids.keys()]
    assert len(retired) == 40
    assert base.lm.orders[0].probabilities[retired].max() < 1e-7


def test_ohtsukis_new_words_share_one_probability(index, tmp_path):
    result = adapt.build(ABOUT, tmp_path / "a", Options(search=[index], method="ohtsuki", size=40))
    model = read_language_model(tmp_path / "a/adapted.lm.bin")
    assert len({model.orders[0].probabilities[model.ids[entry.word]] for entry in result.words}) == 1


@pytest.mark.parametrize(("method", "cause"), [("oracle", "reference"), ("fusion:tf+x", "there is no method")])
def test_an_impossible_method_is_refused(listing, tmp_path, method, cause):
    with pytest.raises(AdaptError, match=cause):
        ranked(listing, tmp_path, method)


def test_one_evaluation_compares_every_method(lectures, listing, tmp_path):
    evaluation = adapt.evaluate_words(lectures, listing, methods=EVERY_METHOD, pools=(1, 5), control=True)
    scores = {(each.method, each.pool): each for each in evaluation.scores}
    assert scores["oracle", 1].recovered_in_all.value == scores["greedy", 1].recovered_in_all.value == 1
    assert scores["null", 1].recovered_in_all.value < 0.2
    ours = scores["default", 1].recovered[30]
    assert scores["default, wrong topic", 1].recovered[30].value < ours.low <= ours.value <= ours.high
    partial = [each.recovered[30] for each in evaluation.scores if 0.2 < each.recovered[30].value < 0.8]
    assert partial
    assert all(each.low < each.value < each.high for each in partial)
    assert "| fusion:tf+tfidf+pos, Pooled-5 " in word_tables(evaluation)
    save_plot(evaluation, tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_measures_match_a_count_by_hand(tmp_path):
    text = "leaf " + " ".join(f"zorb{letter} " * count for count, letter in enumerate("abcde", 1))
    (tmp_path / "page.txt").write_text(text)
    adapt.build_index([tmp_path / "page.txt"], tmp_path / "index")
    row = {"id": "a", "title": "leaf", "transcript": "[note zorba] zorbe zorbe zorbc unfindable CO2 xviii leaf"}
    (tmp_path / "l.jsonl").write_text(json.dumps(row))
    (scores,) = adapt.evaluate_words(tmp_path / "l.jsonl", Options(search=[tmp_path / "index"], method="tf")).scores
    assert [scores.recovered[size].value for size in (1, 3, 10)] == [2 / 4, 3 / 4, 3 / 4]
    assert [scores.false_alarms[miss].value for miss in (20, 50)] == [1 / 3, 0]


def test_a_file_that_is_not_a_classifier_is_refused(listing, tmp_path):
    (tmp_path / "model.pt").write_bytes(b"\x80\x04pickle")
    with pytest.raises(AdaptError, match="cannot read the classifier file"):
        ranked(replace(listing, classifier=tmp_path / "model.pt"), tmp_path, "default")
