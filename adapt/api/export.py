"""Writing an adaptation for another recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from adapt.adaptation.bias import Bias
from adapt.engines.registry import token_counter
from adapt.errors import AdaptError, Dropped
from adapt.exporters import kaldi
from adapt.exporters.phrases import Phrase, ranked_phrases
from adapt.exporters.word_lists import LISTS, ListFormat, Selection, whisper_prompt
from adapt.options import DEFAULT_WHISPER
from adapt.utils.outputs import OutputGuard, input_paths

_LEXICONS = {"vosk": kaldi.vosk, "kaldi": kaldi.kaldi}
FORMATS = (*LISTS, "whisper", *_LEXICONS, "arpa")
_KIND = "export"
_NO_PRONUNCIATION = "the format needs a pronunciation, and we cannot guess one; give it in words.tsv and rebuild"


@dataclass(frozen=True)
class Export:
    """What an export wrote and left out.

    `over_budget` and `not_allowed` count the entries left out; `dropped` names those of the user's own list.
    """

    files: Sequence[Path]
    written: int
    over_budget: int = 0
    not_allowed: int = 0
    dropped: Sequence[Dropped] = ()


def export(
    folder: Path | str,
    format: str,
    output: Path | str | None = None,
    *,
    limit: int | None = None,
    whisper_model: Path | str = DEFAULT_WHISPER,
    offline: bool = False,
    force: bool = False,
) -> Export:
    """Write an adaptation's words in another recogniser's format.

    `output` is a file, or a folder for `vosk` and `kaldi`. By default it is named after `folder` and `format`.
    A list has the likely terms, or else the best `limit`. `force` replaces a file that is not an unedited export.
    """
    format = format.lower()
    if format not in FORMATS:
        raise AdaptError(f"there is no format '{format}'; choose from {', '.join(FORMATS)}")
    if limit is not None and (limit < 1 or format in (*_LEXICONS, "arpa")):
        raise AdaptError(f"the limit must be 1 or more, and for a list of terms; not {limit} for {format}")
    bias = Bias.load(Path(folder))
    adaptation = bias.adaptation
    list_format = whisper_prompt(token_counter(whisper_model, offline)) if format == "whisper" else LISTS.get(format)

    source = adaptation.folder.resolve()
    ending = list_format.ending if list_format else ""
    output = Path(output or source.with_name(f"{source.name}.{format}{ending}"))
    if output.resolve().is_relative_to(source):
        raise AdaptError(f"{output} is inside the adaptation; write the export somewhere else")
    guard = OutputGuard(input_paths(source, whisper_model, *adaptation.base_files.values()), force)

    if list_format:
        selection = list_format.select(ranked_phrases(adaptation, bias.language), limit)
        return _export_list(selection, list_format, output, guard)
    if format in _LEXICONS:
        if not bias.can_make_model:
            raise AdaptError(f"{format} needs pronunciations, and we have none for {bias.language.name}")
        return _export_lexicon(bias, format, output, guard)
    guard.write({output: kaldi.arpa(bias)}, _KIND)
    return Export([output], written=len(adaptation.words))


def _export_list(selection: Selection, list_format: ListFormat, output: Path, guard: OutputGuard) -> Export:
    if not selection.entries:
        raise AdaptError("the adaptation has no likely term that this format can take; --limit takes unlikely ones too")
    guard.write({output: list_format.layout(selection.entries)}, _KIND)
    return Export(
        [output],
        written=len(selection.entries),
        over_budget=len(selection.over_budget),
        not_allowed=len(selection.not_allowed),
        dropped=[
            *_users_own(selection.not_allowed, "the format does not allow it"),
            *_users_own(selection.over_budget, "it did not fit"),
        ],
    )


def _users_own(phrases: Sequence[Phrase], reason: str) -> list[Dropped]:
    return [Dropped("word", phrase.text, reason) for phrase in phrases if phrase.is_own]


def _export_lexicon(bias: Bias, format: str, folder: Path, guard: OutputGuard) -> Export:
    """Write a format that needs pronunciations, guessing any that the adaptation lacks."""
    pronounced = bias.pronounced()
    files = {folder / name: text for name, text in _LEXICONS[format](pronounced).items()}
    guard.write(files, _KIND)
    written = sum(bool(entry.pronunciations) for entry in pronounced.adaptation.words)
    return Export(
        list(files),
        written=written,
        not_allowed=len(bias.adaptation.words) - written,
        dropped=[Dropped("word", term, _NO_PRONUNCIATION) for term in kaldi.unpronounced_terms(pronounced.adaptation)],
    )
