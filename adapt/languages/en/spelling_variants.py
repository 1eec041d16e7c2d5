"""Spellings that are all right: British and American, and the transliterations of a name."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

_TO_AMERICAN = [
    (re.compile(pattern, re.M), american)
    for pattern, american in (
        (r"(?<=\w\w)our(?=(s|ed|ing|ings|abl[ey]|ites?|al|ally|hoods?|ful|less|ers?)?$)", "or"),
        (r"(?<=\w{3}[iy])s(?=(e|es|ed|ing|ers?|able|ations?|ational)$)", "z"),
        (r"(?<=\w\w[bt])re(?=s?$)", "er"),
        (r"(?<=\w\w[bt])red$", "ered"),
        (r"(?<=\w{3}[ae]l)l(?=(ed|ing|ers?|ous)$)", ""),
        (r"(?<=[fc]en)ce(?=s?$)", "se"),
        (r"(?<=mo)u(?=l[dt])", ""),
        (r"(?<=h)a(?=em[ao])|(?<=\w\w)a(?=emi[ac])|(?<=pal)a(?=eo)|(?<=p)a(?=edi)|(?<=an)a(?=esth)", ""),
        (r"^o(?=e(so|str|dem))|(?<=^f)o(?=et[au])|(?<=rrh)o(?=ea)", ""),
        (r"sulph", "sulf"),
        (r"^scep(?=tic)", "skep"),
        (r"^grey(?=(s|er|ing|ish|scale)?$)", "gray"),
        (r"^aluminium$", "aluminum"),
        (r"^jewellery$", "jewelry"),
        (r"^ageing$", "aging"),
        (r"^artefact", "artifact"),
        (r"^plough", "plow"),
    )
]
# Both countries use both of these, so neither is ever respelt.
_EITHER_WAY = [
    (re.compile(pattern), other)
    for pattern, other in (("dgement", "dgment"), ("^despatch", "dispatch"), ("^archaeo", "archeo"))
]
_COMMONEST = 150_000  # Words.
# The bounds on British over American frequency. Beyond them, the spellings are two words.
_LEAST_RATIO = 0.05
_MOST_RATIO = 4
_TRANSLITERATIONS = [
    (re.compile(pattern), plain)
    for pattern, plain in (("ph", "f"), ("[ckq]h?", "k"), ("[yj]", "i"), ("w", "v"), ("os$", "us"), (r"(.)\1", r"\1"))
]
_TWO_WORDS = re.compile("(timbre|metre|licence)s?|scour.*|.*lyses")  # Each is also a word of its own.


def american_spellings(rates: Mapping[str, float]) -> dict[str, str]:
    """Find the American spelling of each British one among words with these rates."""
    words = list(islice(filter(str.isalpha, rates), _COMMONEST))
    text = "\n".join(words)
    for pattern, american in _TO_AMERICAN:
        text = pattern.sub(american, text)
    spellings = {}
    for british, american in zip(words, text.split("\n"), strict=True):
        if british == american or _TWO_WORDS.fullmatch(british):
            continue
        if _LEAST_RATIO < rates[british] / rates.get(american, 1) < _MOST_RATIO:
            spellings[british] = american
    return spellings


def could_be_variants(one: str, other: str) -> bool:
    """Whether two words differ by a rule of British spelling, though one may be too rare or ambiguous to respell."""
    return _are_same_under([*_TO_AMERICAN, *_EITHER_WAY], one, other)


def are_transliterations(one: str, other: str) -> bool:
    """Whether two folded names differ only as ways of romanising one do: Skiros and Skyros, Amphissa and Amfissa."""
    return _are_same_under(_TRANSLITERATIONS, one, other)


def _are_same_under(rules: Iterable[tuple[re.Pattern[str], str]], one: str, other: str) -> bool:
    for pattern, plain in rules:
        one = pattern.sub(plain, one)
        other = pattern.sub(plain, other)
    return one == other
