"""Estimate the shipped trigram of how lecturers speak, on PocketSphinx's vocabulary.

Open talks give it speech's turns of phrase. They are all of software and finance, so written prose gives it the rest.
"""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from adapt.formats.documents import read_documents
from adapt.formats.manifests import read_transcribed
from adapt.languages.en.spoken import spoken_text
from adapt.lexicon.base_model import load_base
from adapt.lexicon.model_files import ModelFiles
from adapt.lm.interpolate import mix
from adapt.lm.kneser_ney import estimate
from adapt.lm.ngram import NgramModel
from adapt.lm.trie import format_trie
from adapt.utils.outputs import write_file

DOCUMENT_STRIDE = 4
WRITTEN_SHARE = 0.55
HISTORY_EXPONENT = 0.4


def trigram_of(texts: Iterable[str], least_counts: tuple[int, int]) -> NgramModel:
    stock = load_base(ModelFiles()).lm
    sentences = (line.split() for line in spoken_text(texts).splitlines())
    return estimate(stock.encode(sentences), stock.words, least_counts=least_counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("talks", type=Path, nargs="+")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    documents = islice(read_documents(arguments.collection, print), 0, None, DOCUMENT_STRIDE)
    written = trigram_of((document.text for document in documents), (3, 5))
    spoken = trigram_of(
        (talk.transcript for manifest in arguments.talks for talk in read_transcribed(manifest)), (3, 3)
    )
    model = mix([spoken, written], [1 - WRITTEN_SHARE, WRITTEN_SHARE], history_exponent=HISTORY_EXPONENT)
    write_file(arguments.output, format_trie(model))


if __name__ == "__main__":
    main()
