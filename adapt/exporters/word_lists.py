"""The vocabulary lists of other recognisers: each one's budget, character rules and layout."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adapt.exporters.phrases import Phrase

WHISPER_TOKENS = 223
_AWS_HEADER = "Phrase\tSoundsLike\tIPA\tDisplayAs\n"
_AWS_BYTES = 50_000
_AWS_LONGEST_ROW = 256
_GOOGLE_LONGEST_PHRASE = 100
_MOST_WORDS = 6  # In a phrase for AssemblyAI or Speechmatics.
_DEEPGRAM_BYTES_PER_TOKEN = 2.5
_DEEPGRAM_LEAST_TOKENS = 5  # This also keeps to the 100 terms that it advises.


@dataclass(frozen=True)
class Selection:
    """The entries that go into a list, and the phrases that do not."""

    entries: Sequence[str]
    not_allowed: Sequence[Phrase]
    over_budget: Sequence[Phrase]


@dataclass(frozen=True)
class ListFormat:
    """One recogniser's vocabulary list.

    `entry` gives None for a phrase that it cannot take. The entries' costs must sum to `budget` or less, though
    unless that `is_fixed` some of the recogniser's models take more.
    """

    ending: str
    entry: Callable[[Phrase], str | None]
    layout: Callable[[Sequence[str]], str]
    budget: float = math.inf
    cost: Callable[[str], int] = lambda _: 1
    is_fixed: bool = False

    def select(self, phrases: Sequence[Phrase], limit: int | None = None) -> Selection:
        """Take the likely phrases, or else `limit` of any, until one does not fit. A list is always the best ones."""
        budget = self.budget if limit is None or self.is_fixed else math.inf
        entries: dict[str, None] = {}  # An ordered set.
        not_allowed = []
        over_budget: list[Phrase] = []
        spent = 0
        for phrase in (each for each in phrases if limit or each.is_likely):
            entry = self.entry(phrase)
            if entry is None or entry in entries:
                not_allowed.append(phrase)
                continue
            if not over_budget:
                spent += self.cost(entry)
            if spent > budget or len(entries) == limit:
                over_budget.append(phrase)
            else:
                entries[entry] = None
        return Selection(list(entries), not_allowed, over_budget)


def _lines(entries: Sequence[str]) -> str:
    return "".join(f"{entry}\n" for entry in entries)


def _json_list(key: str) -> Callable[[Sequence[str]], str]:
    return lambda entries: f'{{"{key}": [\n ' + ",\n ".join(entries) + "\n]}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _sherpa(phrase: Phrase) -> str | None:
    """Spell a phrase in capitals, as its English models do, with a score around its default of 1.5."""
    parts = phrase.said_parts
    said = " ".join(parts).upper() if phrase.language.code == "en" else " ".join(parts)
    return f"{said} :{1 + 1.5 * phrase.strength:.1f}" if parts else None


def _aws(phrase: Phrase) -> str | None:
    """Make a row for a phrase and for each of its hints, since the column `SoundsLike` is no longer read."""
    rows = (_aws_row(phrase.language.said_parts(way), phrase.text) for way in (phrase.text, *phrase.sounds_like))
    distinct = {row.lower(): row for row in reversed(list(filter(None, rows)))}
    return "\n".join(reversed(distinct.values())) or None


def _aws_row(said_parts: Sequence[str], shown: str) -> str | None:
    """Spell a phrase out: `VX02Q` is `V.X.-zero-two-Q.`, and `ABCs` is `A.B.C.-s`."""
    parts = (f"{part}." if len(part) == 1 and part.isupper() else part for part in said_parts)
    said = re.sub(r"\.-(?=[A-Z]\.)", ".", "-".join(parts))
    row = f"{said}\t\t\t{shown}"
    return row if said and len(row) <= _AWS_LONGEST_ROW else None


def _google(phrase: Phrase) -> str | None:
    """Give a phrase a boost from 2 to 15. A dollar sign would name a class of words."""
    if len(phrase.text) > _GOOGLE_LONGEST_PHRASE or "$" in phrase.text:
        return None
    return _json({"value": phrase.text, "boost": round(2 + 13 * phrase.strength, 1)})


def _assemblyai(phrase: Phrase) -> str | None:
    return _json(phrase.text) if _count_words(phrase.text) <= _MOST_WORDS else None


def _speechmatics(phrase: Phrase) -> str | None:
    if _count_words(phrase.text) > _MOST_WORDS:
        return None
    spelt = (" ".join(phrase.language.said_parts(way)).lower() for way in (*phrase.sounds_like, phrase.text))
    ways = [way for way in dict.fromkeys(spelt) if way != phrase.text.lower() and 0 < _count_words(way) <= _MOST_WORDS]
    return _json({"content": phrase.text, "sounds_like": ways} if ways else {"content": phrase.text})


def _count_words(text: str) -> int:
    return len(text.split())


def _deepgram_tokens(entry: str) -> int:
    """Estimate an entry's tokens on the high side, since its tokeniser is not public."""
    words = json.loads(entry).split()
    tokens = sum(math.ceil(len(word.encode()) / _DEEPGRAM_BYTES_PER_TOKEN) for word in words)
    return max(_DEEPGRAM_LEAST_TOKENS, tokens)


def whisper_prompt(count_tokens: Callable[[str], int]) -> ListFormat:
    """Make the format of a prompt that neither implementation has to cut. Both add a leading space."""
    return ListFormat(
        ".txt",
        entry=lambda phrase: None if "<|" in phrase.text else phrase.text,
        layout=lambda entries: ", ".join(entries) + ".\n",
        budget=WHISPER_TOKENS,
        cost=lambda entry: count_tokens(f" {entry}") + 1,
        is_fixed=True,
    )


LISTS = {
    "list": ListFormat(".txt", lambda phrase: phrase.text, _lines),
    "sherpa-onnx": ListFormat(".txt", _sherpa, _lines),
    "aws": ListFormat(
        ".txt",
        entry=_aws,
        layout=lambda entries: _AWS_HEADER + _lines(entries),
        budget=_AWS_BYTES - len(_AWS_HEADER),
        cost=lambda entry: len(entry.encode()) + 1,
        is_fixed=True,
    ),
    # The limit of chirp_3. Google's other models take 1,200.
    "google": ListFormat(".json", _google, _json_list("phrases"), budget=1000),
    "azure": ListFormat(".txt", lambda phrase: phrase.text, _lines, budget=500),
    "deepgram": ListFormat(
        ".json",
        entry=lambda phrase: _json(phrase.text),
        layout=_json_list("keyterm"),
        budget=500,
        cost=_deepgram_tokens,
        is_fixed=True,
    ),
    # The limit of Universal-2; later models take 1,000. Each word of a phrase counts towards it.
    "assemblyai": ListFormat(".json", _assemblyai, _json_list("keyterms_prompt"), budget=200, cost=_count_words),
    "speechmatics": ListFormat(".json", _speechmatics, _json_list("additional_vocab"), budget=1000),
}
