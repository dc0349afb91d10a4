"""What a model has learnt of one parameter. `subject` is a target, or the chance of a level."""

from taskbook.messages.base import Message


class _Course(Message):
    subject: str
    size: str  # From the lowest point to the highest, with its unit.


class _Slope(_Course):
    start: str
    end: str


class EffectRises(_Slope):
    code = "effect_rises"
    wording = "{subject} rises by about {size}, mostly between {start} and {end}."


class EffectFalls(_Slope):
    code = "effect_falls"
    wording = "{subject} falls by about {size}, mostly between {start} and {end}."


class EffectPeaks(_Course):
    code = "effect_peaks"
    wording = "{subject} peaks near {at}, about {size} above its lowest."

    at: str


class EffectDips(_Course):
    code = "effect_dips"
    wording = "{subject} is lowest near {at}, about {size} below its highest."

    at: str


class _Extremes(_Course):
    highest: str
    lowest: str


class EffectWaves(_Extremes):
    code = "effect_waves"
    wording = (
        "{subject} goes up and down by about {size}. "
        "It is highest near {highest}, and lowest near {lowest}."
    )


class EffectDiffers(_Extremes):
    code = "effect_differs"
    wording = "{subject} is highest for {highest}, and about {size} lower for {lowest}."


class EffectDepends(Message):
    code = "effect_depends"
    wording = "{subject} goes up in some cases and down in others, depending on other values."

    subject: str


class _Word(_Course):
    word: str


class WordRaises(_Word):
    code = "word_raises"
    wording = '{subject} is about {size} higher with "{word}" in the note than without it.'


class WordLowers(_Word):
    code = "word_lowers"
    wording = '{subject} is about {size} lower with "{word}" in the note than without it.'
