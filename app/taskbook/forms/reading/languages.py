"""Finds the code of a language from the name that a form gives it."""

import re

from taskbook.spec.text import LANGUAGE, folded

CODE_IN_BRACKETS = re.compile(r"(.*?)\s*\(\s*([\w-]+)\s*\)\s*")
_NAMES = """
    af afrikaans; am amharic አማርኛ; ar arabic العربية عربي; bm bambara; bn bengali bangla বাংলা;
    cs czech; de german deutsch; el greek; en english anglais inglés; fa persian farsi dari فارسی;
    es spanish español espanol espagnol; ff fula fulfulde; fil filipino tagalog; gu gujarati;
    fr french français francais; ha hausa; he hebrew; hi hindi हिन्दी हिंदी; ht creole kreyòl;
    id indonesian bahasa; ig igbo; it italian italiano; ja japanese; km khmer; kn kannada;
    ko korean; ku kurdish; lg luganda; ln lingala; lo lao; mg malagasy; ml malayalam; mn mongolian;
    mr marathi; ms malay; my burmese myanmar; ne nepali नेपाली; nl dutch nederlands; om oromo;
    ny chichewa nyanja; or odia oriya; pa punjabi; pl polish polski; ps pashto; rn kirundi;
    pt portuguese português portugues; ro romanian; ru russian русский; rw kinyarwanda; sn shona;
    si sinhala; so somali; st sesotho; sw swahili kiswahili; ta tamil; te telugu; tg tajik; th thai;
    ti tigrinya; tn setswana; tr turkish türkçe; tw twi; uk ukrainian українська; ur urdu اردو;
    uz uzbek; vi vietnamese; wo wolof; xh xhosa; yo yoruba; zh chinese mandarin 中文; zu zulu
"""
CODES = {name: code for code, *names in map(str.split, _NAMES.split(";")) for name in names}


def code_of(language: str) -> str | None:
    """Return the code that browsers have for a language, or None if its name does not tell.

    >>> [code_of(name) for name in ("French (fr-CA)", "Swahili(swa)", "Español", "pt", "Elvish")]
    ['fr-ca', 'sw', 'es', 'pt', None]
    """
    name = folded(language)
    if not (bracketed := CODE_IN_BRACKETS.fullmatch(name)):
        is_code = LANGUAGE.fullmatch(name) and name.partition("-")[0] in CODES.values()
        return name if is_code else CODES.get(name)
    name, code = bracketed.groups()
    if not LANGUAGE.fullmatch(code) or (len(code) == 3 and name in CODES):
        return CODES.get(name)
    return code


def private_code(number: int) -> str:
    """Return one of the codes that ISO 639 leaves for languages that have none."""
    return f"qa{chr(ord('a') + number)}"
