"""Getting Whisper to write listed terms in a language that has no adaptation.

A prompt adds errors of its own, so only the terms are taken from the prompted text.
"""

import logging
import re
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from adapt.engines.scored_draft import Span
from adapt.engines.whisper.decode import DecodedWindow
from adapt.engines.whisper.model import LONGEST_PROMPT, Whisper

logger = logging.getLogger(__name__)

_LENGTH_RATIO = 2.5  # The most by which a term and the characters that it replaces may differ.


def terms_that_fit(terms: Sequence[str], whisper: Whisper) -> list[str]:
    totals = accumulate(whisper.count_tokens(f" {term},") for term in terms)
    fitting = [term for term, total in zip(terms, totals, strict=True) if total <= LONGEST_PROMPT]
    if len(fitting) < len(terms):
        logger.warning("Whisper can be told only the first %d of your %d terms", len(fitting), len(terms))
    return fitting


def spans_of_terms(window: DecodedWindow, terms: Sequence[str], whisper: Whisper) -> list[tuple[Span, str]]:
    """Decode a window again with the terms as its prompt, and find what each term there stands in place of."""
    (prompted,) = whisper.generate([window.load_encoding()], [window.language], f" {', '.join(terms)}.")
    prompted = f" {prompted.strip()}"
    steps = [step for step in Levenshtein.opcodes(prompted, window.text) if step.tag == "equal"]
    kept = {step.src_start + n: step.dest_start + n for step in steps for n in range(step.src_end - step.src_start)}
    kept[len(prompted)] = len(window.text)
    spans = []
    for found in re.finditer("|".join(map(re.escape, sorted(terms, key=len, reverse=True))), prompted):
        # Without the same text on both sides, Whisper may only be echoing the prompt.
        if found.start() - 1 in kept and found.end() in kept:
            span = Span(kept[found.start() - 1] + 1, kept[found.end()])
            heard = window.text[span.start : span.end]
            is_alike = 1 / _LENGTH_RATIO <= len(heard) / len(found[0]) <= _LENGTH_RATIO
            if is_alike and not any(term in heard for term in terms):
                spans.append((span, found[0]))
    return spans
