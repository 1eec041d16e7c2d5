"""Split the documents that allow commercial use into a collection to search, and articles that pose as lectures.

Every other recipe reads only these. What poses as a transcript is cut out of the collection, and so out of the
background table, since no real lecture is counted there.
"""

import argparse
import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from adapt.formats.files import stream_json_lines
from adapt.utils.outputs import write_file

# Named one by one, so that a licence that nobody has looked at stays out.
OPEN_LICENCE = re.compile(r"CC BY(-SA)?( \d\.\d)?|CC0.*|MIT")
SHORTEST_POSED = 1400  # Words.
LONGEST_TRANSCRIPT = 4000
ABSTRACT_WORDS = (15, 40, 70, 70, 100, 130)
HALF_KEPT = 0.6  # The chance that the rest of an article stays, as a lecture's subject often has a page.
SHARD_DECAY = 0.6  # Numbered shards hold ever less scholarly articles.
HELD_OUT_EVERY = 12


def allows_commercial_use(row: dict) -> bool:
    return bool(OPEN_LICENCE.fullmatch(row.get("licence", "")))


def posed(row: dict, generator: random.Random) -> tuple[dict, str]:
    """Make a lecture of an article, with its opening as the abstract. Also return the text that may stay."""
    *opening, body = row["text"].split(" ", generator.choice(ABSTRACT_WORDS))
    words = body.split(" ")
    is_half_kept = generator.random() < HALF_KEPT
    length = min(len(words) // 2 if is_half_kept else len(words), LONGEST_TRANSCRIPT)
    start = generator.choice([0, (len(words) - length) // 2])  # An article's end is often a list.
    transcript = " ".join(words[start : start + length])
    rest = " ".join(words[:start] + words[start + length :]) if is_half_kept else ""
    return {"title": row["title"], "abstract": " ".join(opening), "transcript": transcript}, rest


def open_rows(shards: Sequence[Path], licence: str) -> Iterator[tuple[dict, float]]:
    """Yield each document that allows commercial use, with its weight in the draw of those to pose."""
    for shard in shards:
        number = re.search(r"-(\d+)\.", shard.name)
        weight = SHARD_DECAY ** int(number[1]) if number else 1.0
        rows = ({"licence": licence} | row for _, row in stream_json_lines(shard))
        yield from ((row, weight) for row in rows if allows_commercial_use(row))


def split(shards: Sequence[Path], count: int, licence: str) -> tuple[list[dict], list[dict]]:
    """Return the collection, and up to `count` posed lectures in a random order."""
    generator = random.Random(0)
    weighted = list(open_rows(shards, licence))
    draws = {
        place: generator.random() ** (1 / weight)
        for place, (row, weight) in enumerate(weighted)
        if row["text"].count(" ") >= SHORTEST_POSED
    }
    rows = [row for row, _ in weighted]
    lectures = []
    for place in sorted(draws, key=draws.__getitem__, reverse=True)[:count]:
        lecture, rows[place]["text"] = posed(rows[place], generator)
        lectures.append({"id": f"article-{place}", **lecture})
    generator.shuffle(lectures)
    return [row for row in rows if row["text"]], lectures


def write_rows(path: Path, rows: Iterable[dict]) -> None:
    write_file(path, "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path, nargs="+", help="JSONL with 'url', 'title', 'text' and 'licence'")
    parser.add_argument("output", type=Path, help="a folder for collection.jsonl, train.jsonl and dev.jsonl")
    parser.add_argument("--lectures", type=int, default=1200)
    parser.add_argument("--licence", default="", help="that of the rows that name none")
    arguments = parser.parse_args()
    collection, lectures = split(arguments.shards, arguments.lectures, arguments.licence)
    held_out = max(len(lectures) // HELD_OUT_EVERY, 1)
    write_rows(arguments.output / "dev.jsonl", lectures[:held_out])
    write_rows(arguments.output / "train.jsonl", lectures[held_out:])
    write_rows(arguments.output / "collection.jsonl", collection)


if __name__ == "__main__":
    main()
