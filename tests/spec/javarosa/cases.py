"""Makes random expressions about the survey. A capital letter in braces is a part of some type."""

import re

FORMS = {
    "N": """
        {N} + {A} | {A} - {N} | {N} * {N} | ({N}) div {N} | {N} mod {N} | -({A}) | number({A})
        int({N}) | round({N}) | round({N}, 2) | round({N}, 1) | abs({N}) | min({N}, {A})
        max({N}, {A}, 1) | string-length({T}) | count-selected({T}) | if({B}, {N}, {N})
        coalesce({N}, {N}) | {D} - {D} | sum({S}) | count({S}) | count-non-empty({S}) | min({S})
    """,
    "T": """
        concat({A}, {A}) | string({A}) | join('-', {S}) | join({T}, {A}, {A}) | concat({S})
        substr({T}, {N}) | substr({T}, {N}, {N}) | substring-before({T}, {T}) | coalesce({T}, {T})
        substring-after({T}, {T}) | translate({T}, 'a1a ', 'X2') | normalize-space({T})
        selected-at({T}, {N}) | format-date({D}, '%Y %y %m %n %b %d %e %a') | if({A}, {T}, {T})
        format-date-time({D}, '%H:%M:%S.%3 %h%%')
        instance('plots')/root/item[name = concat('p', ${farm})]/label
    """,
    "B": """
        {A} = {A} | {A} != {A} | {N} < {A} | {A} <= {N} | {D} > {D} | {A} >= {A} | not({A})
        ({B}) and {A} | {A} or {B} and {B} | boolean({A}) | boolean-from-string({A})
        selected({T}, {T}) | contains({T}, {T}) | starts-with({T}, {T}) | ends-with({T}, {T})
        checklist(1, 2, {B}, {A}, {B}) | weighted-checklist(1, 3, {B}, 2, {B}, {N})
    """,
    "D": "date({D}) | date-time({D}) | date({D} + 45) | date-time(decimal-date-time({D}) + 0.25)",
}
LEAVES = {
    "N": "0 | 1 | 2 | -1 | .5 | 0.0001 | 12345678.9 | 3000000000 | ${rate} | ${farm} | ${extra}",
    "T": "'' | 'a' | 'mite' | '1' | ' 1.50' | 'a b  c' | ${code} | ${pests} | ${blank} | ${gate}",
    "B": "true() | false() | ${is_wet}",
    "D": "${sown} | ${seen} | ${began} | ${due} | date('2024-02-29') | date('2024-12-30T18:05:09')",
    "S": """
        ${height} | ${spots} | /data/plant[height > 1]/at
        /data/plant[position() = 2]/tall/leaf/tag
        /data/plant[height > 1][position() = 1]/height | ../../plant/height | ../height
        instance('plots')/root/item[farm = ${farm}]/farm | /data/plant[at != current()/../at]/at
    """,
}
# The last digit of these differs between libraries, so nothing is built on their results.
INEXACT = """
    sqrt({N}) | exp({N}) | exp10({N}) | log({N}) | log10({N}) | pow({N}, 3) | sin({N}) | cos({N})
    tan({N}) | asin({N}) | acos({N}) | atan({N}) | atan2({N}, 2) * pi() | decimal-time({D})
    decimal-time(${hour}) | area(${edge}) | distance(${edge}) | geofence(${gate}, ${edge})
    round(abs({N}), -1) | position(..) | indexed-repeat(../height, .., 2)
"""
PATTERNS = [
    r"\d{2,3}",
    r"[A-Z]{2}\d+",
    r"^(\+?1|0)[0-9 ]*$",
    r"[\w.-]+@([a-z]+\.)+[a-z]{2,}",
    r"a|ab|(?:a*)*b?",
    r"(?=.*\d)(?!0).+",
    r"\p{L}+\s?\D*",
    r"(?i)[^\d\s]+?\b",
    r"[a\-\]]{1,}.?",
]
TEXTS = ["", "12", "1234", "AB12", "+1 23", "a.b@c.de", "ab", "aaab", "0a1", "éж", "٣٤", "a-]"]


def _pick(random, choices):
    return random.choice(re.split(r" \| |\n\s*", choices.strip()))


def expression(random):
    def filled(form, depth):
        return re.sub(r"\{([A-Z])\}", lambda found: part(found[1], depth), form)

    def part(kind, depth):
        kind = random.choice("NNTTBD") if kind == "A" else kind
        if kind == "S" or random.random() > depth / 2.5:
            return _pick(random, LEAVES[kind])
        return filled(_pick(random, FORMS[kind]), depth - 1)

    return filled(_pick(random, INEXACT), 0) if random.random() < 0.15 else part("A", 3)


def matchings():
    return [f"regex('{text}', '{pattern}')" for pattern in PATTERNS for text in TEXTS]
