"""Where a line may break in a script without spaces."""

import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from adapt.text.tokenize import UNSPACED

_MODELS = {"ja": "japanese", "zh": "simplified_chinese", "yue": "traditional_chinese", "th": "thai"}
_LONGEST_PHRASE = 12  # Characters.
_UNSPACED_RUN = re.compile(rf"(?<!\S)[^\s{UNSPACED}]*+[{UNSPACED}]\S*")


def phrase_starts(text: str, language_code: str) -> set[int]:
    """Find the offsets at which phrases start. A long one, or one of a language that BudouX lacks, is cut evenly."""
    if not re.search(f"[{UNSPACED}]", text):
        return set()
    parse = _parser(language_code)
    starts: set[int] = set()
    for run in _UNSPACED_RUN.finditer(text):
        lengths = list(map(len, parse(run[0])))
        for start, length in zip(accumulate(lengths, initial=run.start()), lengths, strict=False):
            parts = -(-length // _LONGEST_PHRASE)
            starts.update(start + part * length // parts for part in range(parts))
    return starts


@cache
def _parser(language_code: str) -> Callable[[str], list[str]]:
    import budoux

    model = _MODELS.get(language_code)
    return getattr(budoux, f"load_default_{model}_parser")().parse if model else lambda run: [run]
