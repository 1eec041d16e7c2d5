"""Which language Parakeet heard. It is never told one, so its text is the evidence."""

from collections.abc import Sequence

import numpy as np

from adapt.audio.recording import Recording
from adapt.engines.base import RecognitionError, cannot_speak
from adapt.engines.parakeet.first_pass import DecodedWindow
from adapt.languages.base import DEFAULT_LANGUAGE, open_language
from adapt.languages.detect import detect_language
from adapt.languages.names import EUROPEAN

_FEWEST_TOKENS = 50
# A log probability for each token. In its own languages we have seen -0.16 at the least, and in others -0.3 at most.
_LEAST_LOGPROB = -0.22


def language_of(windows: Sequence[DecodedWindow], expected: str | None) -> str:
    detected = detect_language("".join(window.text for window in windows), EUROPEAN)
    return detected or (expected if expected and expected in EUROPEAN else DEFAULT_LANGUAGE)


def check_understood(
    recording: Recording, expected: str | None, is_language_given: bool, windows: Sequence[DecodedWindow]
) -> None:
    """Raise if the speech seems to be in none of Parakeet's languages, for which it writes nonsense or nothing."""
    if is_language_given:
        return
    logprobs = np.concatenate([np.zeros(0), *(window.scored.logprobs for window in windows)])
    text = "".join(window.text for window in windows)
    is_sure = len(logprobs) > 0 and logprobs.mean() > _LEAST_LOGPROB
    is_beyond = expected is not None and expected not in EUROPEAN
    if (is_sure and not is_beyond) or _is_prose(text):
        return
    if expected and is_beyond:
        raise cannot_speak("Parakeet", expected, is_detected=True)
    if len(logprobs) >= _FEWEST_TOKENS:
        raise RecognitionError(
            f"{recording} does not seem to be in any of Parakeet's {len(EUROPEAN)} languages. Use --engine whisper, "
            "or if it is in one of them, name that with --language"
        )


def _is_prose(text: str) -> bool:
    """Whether a text is in one of Parakeet's languages, however unsure noise has made it."""
    code = detect_language(text)
    if code is None or code not in EUROPEAN:
        return False
    language = open_language(code)
    return not language.is_adaptable or language.could_be(language.tokenise(text))
