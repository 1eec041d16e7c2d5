"""The languages that some engine can write, by their codes."""

import re

from adapt.errors import AdaptError


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split() for pair in pairs.split(", "))


# Parakeet's languages for which `wordfreq` has a list.
ADAPTABLE = _table(
    "bg Bulgarian, cs Czech, da Danish, de German, el Greek, en English, es Spanish, fi Finnish, fr French, "
    "hr Croatian, hu Hungarian, it Italian, lt Lithuanian, lv Latvian, nl Dutch, pl Polish, pt Portuguese, "
    "ro Romanian, ru Russian, sk Slovak, sl Slovenian, sv Swedish, uk Ukrainian"
)
EUROPEAN = ADAPTABLE | _table("et Estonian, mt Maltese")  # All of Parakeet's.
NAMES = EUROPEAN | _table(
    "af Afrikaans, am Amharic, ar Arabic, as Assamese, az Azerbaijani, ba Bashkir, be Belarusian, bn Bengali, "
    "bo Tibetan, br Breton, bs Bosnian, ca Catalan, cy Welsh, eu Basque, fa Persian, fo Faroese, gl Galician, "
    "gu Gujarati, ha Hausa, haw Hawaiian, he Hebrew, hi Hindi, ht Haitian, hy Armenian, id Indonesian, is Icelandic, "
    "ja Japanese, jw Javanese, ka Georgian, kk Kazakh, km Khmer, kn Kannada, ko Korean, la Latin, lb Luxembourgish, "
    "ln Lingala, lo Lao, mg Malagasy, mi Maori, mk Macedonian, ml Malayalam, mn Mongolian, mr Marathi, ms Malay, "
    "my Burmese, ne Nepali, nn Nynorsk, no Norwegian, oc Occitan, pa Punjabi, ps Pashto, sa Sanskrit, sd Sindhi, "
    "si Sinhala, sn Shona, so Somali, sq Albanian, sr Serbian, su Sundanese, sw Swahili, ta Tamil, te Telugu, "
    "tg Tajik, th Thai, tk Turkmen, tl Tagalog, tr Turkish, tt Tatar, ur Urdu, uz Uzbek, vi Vietnamese, yi Yiddish, "
    "yo Yoruba, yue Cantonese, zh Chinese"
)
_ALIASES = {name.lower(): code for code, name in NAMES.items()} | {"nb": "no", "jv": "jw", "fil": "tl"}


def code_of(language: str) -> str:
    """Read a language as people give it: `de`, `DE`, `de-AT` or `German`."""
    given = re.split("[-_]", language.strip().lower())[0]
    code = _ALIASES.get(given, given)
    if code not in NAMES:
        raise AdaptError(f"there is no language '{language}'; give a code or an English name, such as de or German")
    return code
