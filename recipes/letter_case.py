"""Count how often each word is in lower case inside a sentence, in texts that allow commercial use."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from open_collection import allows_commercial_use

from adapt.formats.files import stream_json_lines
from adapt.text.letter_case import save_shares
from adapt.text.tokenize import tidy

# After another word and before a space or a stop, which leaves out openings, addresses and most code.
INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[^\W\d_]+(?=[,.;:!?]?\s)")
LEAST_DOCUMENTS = 2
LEAST_SHARE = 0.004  # The least that is stored.


def texts_in(collections: Iterable[Path]) -> Iterator[str]:
    """Yield the texts whose licences allow commercial use."""
    for collection in collections:
        for _, row in stream_json_lines(collection):
            if allows_commercial_use(row):
                yield row.get("text") or row["transcript"]


def lower_case_shares(texts: Iterable[str]) -> dict[str, float]:
    """Find each word's share of lower case. Documents count, not uses, so one listing of code cannot outvote prose."""
    lower = Counter[str]()
    other = Counter[str]()
    for text in texts:
        forms = set(INSIDE_SENTENCE.findall(tidy(text)))
        lower.update(form for form in forms if form.islower() and form.isascii())
        other.update({form.lower() for form in forms if not form.islower()})
    shares = {word: count / (count + other[word]) for word, count in lower.most_common() if count >= LEAST_DOCUMENTS}
    return {word: shares[word] for word in sorted(shares) if shares[word] >= LEAST_SHARE}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", type=Path, nargs="+", help="JSONL with 'text' or 'transcript'")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    save_shares(lower_case_shares(texts_in(arguments.collections)), arguments.output)


if __name__ == "__main__":
    main()
