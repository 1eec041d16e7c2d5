"""What an engine is. It listens to a recording once, and then turns any adaptation into a transcript in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol, runtime_checkable

from adapt.adaptation.bias import Bias
from adapt.audio.recording import Recording
from adapt.correction.select import AcousticEvidence
from adapt.errors import AdaptError
from adapt.languages.base import Language
from adapt.languages.names import EUROPEAN, NAMES
from adapt.transcript import Transcript
from adapt.utils.runtime import Progress


class RecognitionError(AdaptError):
    """An engine could make no sense of a recording that has speech."""


@dataclass(frozen=True)
class FirstPass:
    """What an engine heard unaided: the text to search with, and its mean confidence in a word."""

    text: str
    confidence: float


@dataclass(frozen=True)
class Decoded:
    """An engine's result. `lost_seconds` is how much of the recording was damaged or missing."""

    transcript: Transcript
    first_pass: Transcript | None
    lost_seconds: float


class Recognition(Protocol):
    """One recording in one engine. It keeps what it learns of the audio, and does no work until it is asked."""

    def expect(self, language_code: str | None) -> None:
        """Take the language that the user's texts are in. Raise if it is beyond the engine, which cannot check it."""

    @property
    def language(self) -> Language:
        """The language that was asked for, or else that of the speech. To learn that may take the first pass."""

    def first_pass(self) -> FirstPass: ...

    def decode(self, bias: Bias | None, passes: int) -> Decoded:
        """Transcribe with a bias, or unadapted. With one pass, an engine may save itself the first."""


@runtime_checkable
class RescoringRecognition(Protocol):
    """A recognition that can also score any change against the audio, as correcting captions needs."""

    @property
    def evidence(self) -> AcousticEvidence: ...

    @property
    def lost_seconds(self) -> float: ...


@dataclass(frozen=True)
class Rivals:
    """What `adapt evaluate speech` sets beside an engine's adapted transcripts."""

    # By name, other ways to transcribe. Each may ask for our words. `stock` is the recogniser on its own.
    systems: Mapping[str, Callable[[Recording, Callable[[], Bias]], str]]
    usual: Sequence[str]
    controls: Sequence[str]
    normalise: Callable[[str], str] = str  # Applied to both texts before they are compared.


class Engine(Protocol):
    """A recogniser. Its class is called with the `Options`, and must then be quick to make."""

    name: ClassVar[str]
    # It can write only the words of a dictionary. Otherwise it spells freely, and its spellings prove nothing.
    uses_dictionary: ClassVar[bool]

    def prepare(self, progress: Progress) -> None:
        """Fetch and check its models, so that a lack of them fails once, before any long work."""

    def fingerprint(self) -> str:
        """Name whichever of its own settings can change a transcript."""

    def listen(self, recording: Recording, scratch: Path, progress: Progress) -> Recognition:
        """Check that a recording can be read. `scratch` is an empty folder that lasts as long as the result."""

    def rivals(self) -> Rivals: ...


def cannot_speak(engine: str, language_code: str, is_detected: bool = False) -> AdaptError:
    """Say that a language is beyond an engine, and name one that has it."""
    other = "--engine parakeet" if language_code in EUROPEAN else "--engine whisper, with a multilingual model"
    doubt = ". If the speech is in another language than your texts, name it with --language" if is_detected else ""
    return AdaptError(f"{engine} cannot write {NAMES[language_code]}; use {other}{doubt}")


def no_speech_in(recording: Recording) -> AdaptError:
    return AdaptError(f"no speech was recognised in {recording}")
