"""Store the letter-to-sound model's output for the background's unknown words."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from adapt.languages.base import open_language
from adapt.lexicon.dictionary import read_dictionary
from adapt.lexicon.guesses import USUAL, guess, save_guesses
from adapt.lexicon.model_files import ModelFiles
from adapt.resources import BUNDLED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--most", type=int, help="Stop at this many words, the background's commonest first.")
    arguments = parser.parse_args()

    dictionary = read_dictionary(ModelFiles().dictionary)
    words = open_language().background.words
    unknown = [word for word in words if word not in dictionary and re.fullmatch("[a-z]+", word)]
    guesses = guess(unknown[: arguments.most], BUNDLED, replace(USUAL, uses_stored=False))
    save_guesses(guesses, arguments.output)


if __name__ == "__main__":
    main()
