"""Spelling a name one way throughout a recording, though no document may have it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Prefix
from scipy.special import expit

from adapt.correction.draft import Edit
from adapt.correction.glossary import Glossary
from adapt.correction.select import AcousticEvidence
from adapt.correction.spans import UNSEEN, distances
from adapt.correction.term_edits import not_refused

_SHORTEST_NAME = 5
_FARTHEST = 0.34  # In letters.
_LEAST_GAIN = -6.0  # In nats. The audio tells two names apart by more than this.
_TEMPERATURE = 6.0


def one_spelling_each(evidence: AcousticEvidence, edits: Sequence[Edit], glossary: Glossary) -> list[Edit]:
    """Respell each unknown name as the best of its sound-alikes in the text, once `edits` are made.

    The best is one that some list has, then the most frequent, and then the first.
    """
    draft = evidence.draft
    units = [unit for unit in draft.with_every_word(edits) if _could_be_name(unit, glossary)]
    uses: dict[str, list[Edit]] = defaultdict(list)
    for unit in units:
        uses[unit.text].append(unit)
    by_sound: dict[str, list[str]] = defaultdict(list)
    for name, sound in zip(uses, draft.language.rough_sounds(list(map(glossary.term_of, uses))), strict=True):
        by_sound[sound].append(name)

    def is_known(name: str) -> bool:
        return glossary.rate(glossary.term_of(name)) > UNSEEN

    settled = set(edits)
    offers = []
    for names in by_sound.values():
        best = max(names, key=lambda name: (is_known(name), len(uses[name])))
        for name, distance in zip(names, distances(names, [best] * len(names)), strict=True):
            is_other_form = draft.language.has_cases and Prefix.similarity(name, best) >= len(best) - 2
            if name.lower() != best.lower() and distance <= _FARTHEST and not is_known(name) and not is_other_form:
                open_uses = (unit for unit in uses[name] if unit not in settled and unit.first not in draft.literals)
                offers += [replace(unit, text=best) for unit in open_uses]
    offers = not_refused(offers, draft, glossary.bias)
    gains = zip(offers, evidence.gains(offers).tolist(), strict=True)
    return [
        replace(edit, probability=float(expit(1 + gain / _TEMPERATURE))) for edit, gain in gains if gain > _LEAST_GAIN
    ]


def _could_be_name(unit: Edit, glossary: Glossary) -> bool:
    is_one_word = unit.text.isalpha() and unit.text.istitle() and len(unit.text) >= _SHORTEST_NAME
    return is_one_word and not glossary.language.is_common(glossary.term_of(unit.text))
