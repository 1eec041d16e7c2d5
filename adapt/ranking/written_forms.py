"""How a chosen word is written, by a vote of the user's texts, the documents and the background."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from adapt.languages.base import Language
from adapt.lexicon.entries import Origin
from adapt.ranking.arrays import Ids, top
from adapt.ranking.candidates import Candidates
from adapt.text.context import Document, TalkContext
from adapt.text.tokenize import tidy, written_words

_ABOUT_URL = Origin.ABOUT.label
_MOST_FORMS = 40_000
_VOTES = 1000  # For one use in the closest document.
_BACKGROUND_VOTES = 100
_OWN_TEXT_WEIGHT = 3.0  # One use by the user counts as three in the closest document.
_OWN_CAPITAL_WEIGHT = 0.01  # A capital that the user typed may only open a sentence or a heading.
_LOWER_CASE_LEAD = 4  # Sentences and headings give capitals to words that have none of their own.


@dataclass(frozen=True)
class OwnUse:
    """A word in the user's texts: the first text that has it, and its forms in all."""

    document: Document
    forms: Counter[str] = field(default_factory=Counter)

    @property
    def origin(self) -> Origin:
        # By identity, as a file of material could have the same name.
        return Origin.ABOUT if self.document.url is _ABOUT_URL else Origin.DOCUMENT


def own_uses(talk: TalkContext, language: Language) -> dict[str, OwnUse]:
    """Index the words of the user's material and of ABOUT."""
    uses: dict[str, OwnUse] = {}
    for original in (*talk.material, Document(_ABOUT_URL, "", talk.about.text)):
        document = replace(original, text=language.recase_all_caps(tidy(original.text)))
        for form, count in Counter(written_words(language.without_elisions(document.text))).items():
            word = language.fold(form)
            if word not in uses:
                uses[word] = OwnUse(document)
            uses[word].forms[form] += count
    return uses


def retrieved_forms(candidates: Candidates, ids: Ids) -> dict[str, dict[str, float]]:
    """Count the forms of some words in the documents, with close documents counting for more."""
    table = candidates.table
    weights = candidates.evidence.form_counts.T @ (candidates.topic.relevance**2 + 1e-4)
    used = np.flatnonzero(weights).astype(np.int32)
    used = used[np.isin(table.words_of(used), ids)]
    forms: dict[str, dict[str, float]] = defaultdict(dict)
    for form, word in zip(used.tolist(), table.spell(table.words_of(used)), strict=True):
        forms[word][table.forms[form]] = float(weights[form])
    return forms


def topic_forms(candidates: Candidates) -> dict[str, str]:
    """Find how the documents write the topic's words, for a language whose background table does not say."""
    evidence = candidates.evidence
    if candidates.background.has_written_forms:
        return {}
    weights = evidence.vectors.T @ candidates.topic.relevance**2
    forms = retrieved_forms(candidates, evidence.ids[top(weights, _MOST_FORMS)])
    return {word: max(own, key=lambda form: own[form] * _lead_of(form)) for word, own in forms.items()}


def _lead_of(form: str) -> int:
    return _LOWER_CASE_LEAD if form.islower() else 1


def written_form(word: str, retrieved: Mapping[str, float], uses: Mapping[str, OwnUse], language: Language) -> str:
    """Choose a word's form. An inflection that nobody has written follows its root."""
    background = language.background
    votes = Counter[str]()
    if word in uses:
        for form, count in uses[word].forms.items():
            votes[form] = round(_VOTES * count * _own_weight(form))
    votes.update({form: round(_VOTES * weight) for form, weight in retrieved.items()})
    if word in background.ids and background.has_written_forms:
        votes[background.written_form(word)] += _BACKGROUND_VOTES
    if votes:
        return max(sorted(votes), key=lambda form: (votes[form] + 0.1) * _lead_of(form))
    root = language.root_of(word)
    if root != word and word.startswith(root) and (root in background.ids or root in uses):
        return written_form(root, {}, uses, language) + word.removeprefix(root)
    return word


def _own_weight(form: str) -> float:
    """Weigh a form that the user typed. Accents and inner capitals are surely meant."""
    has_inner_capital = not (form[1:].islower() or form.isupper())
    is_meant = form.islower() or not form.isascii() or has_inner_capital
    return _OWN_TEXT_WEIGHT if is_meant else _OWN_CAPITAL_WEIGHT
