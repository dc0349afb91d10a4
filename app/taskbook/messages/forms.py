"""What Taskbook's own terminal cannot do of an imported form."""

from typing import ClassVar

from taskbook.messages.base import Message


class Limitation(Message):
    """Part of a form that only ODK Collect runs as its author meant."""

    # True if operators would be asked or allowed something else, or a value would differ.
    changes_entry: ClassVar[bool] = True


class OfQuestion(Limitation):
    question: str


class UnreadExpression(OfQuestion):
    code = "form_unread_expression"
    wording = '"{question}": its {part} "{expression}" is not run. {cause}'

    part: str
    expression: str
    cause: str


class UnknownControl(OfQuestion):
    code = "form_unknown_control"
    wording = '"{question}" is of the type {control}, and is typed as text instead.'

    control: str


class Ranking(OfQuestion):
    code = "form_ranking"
    wording = '"{question}" asks for a ranking, and is shown as a list to tick instead.'


class OtherApp(OfQuestion):
    code = "form_other_app"
    wording = '"{question}" starts another Android app, and is typed instead.'


class UnreadChoices(OfQuestion):
    code = "form_unread_choices"
    wording = '"{question}" is typed as text, as its choices cannot be offered. {cause}'

    cause: str


class UnrunAction(OfQuestion):
    code = "form_unrun_action"
    wording = '"{question}" is not filled in by the action {action} on {event}.'

    action: str
    event: str


class BackgroundAudio(OfQuestion):
    code = "form_background_audio"
    wording = '"{question}" records sound in the background, which a browser does not.'


class Drawing(OfQuestion):
    code = "form_drawing"
    wording = '"{question}" is drawn or signed on the screen. A photo is taken instead.'


class MissingList(Limitation):
    code = "form_missing_list"
    wording = 'The list "{file}" is missing. Its choices and values are lacking until it is added.'

    file: str


class Detail(Limitation):
    """A difference with which operators still enter the same values."""

    changes_entry = False


class MissingMedia(Detail):
    code = "form_missing_media"
    wording = 'The file "{file}" is missing, and is not shown until it is added.'

    file: str


class UnplayedMedia(Detail):
    code = "form_unplayed_media"
    wording = 'Only Collect shows or plays "{file}".'

    file: str


class Audit(Detail):
    code = "form_audit"
    wording = "Only Collect keeps the audit log of how the form was filled in."


class Entities(Detail):
    code = "form_entities"
    wording = "Records are stored, but they do not create or update the form's entities."


class UnkeptNode(Detail):
    code = "form_unkept_node"
    wording = 'The form\'s "{path}" is no field of the book. Only Collect fills it in.'

    path: str


class PhoneProperty(Detail):
    code = "form_phone_property"
    wording = '"{question}" stays empty, as a browser does not know the phone\'s {property}.'

    question: str
    property: str


class FixedCalculation(Detail):
    code = "form_fixed_calculation"
    wording = '"{question}" is calculated, and cannot be typed over.'

    question: str


class UnusedDefault(Detail):
    code = "form_unused_default"
    wording = '"{question}" starts empty, as its default "{default}" is not a value that it takes.'

    question: str
    default: str


class BareWord(Detail):
    code = "form_bare_word"
    wording = (
        '"{question}" reads {word}, which is no question, and so is always empty. If it is meant '
        "as text, put it in quotes."
    )

    question: str
    word: str


class UncodedLanguage(Detail):
    code = "form_uncoded_language"
    wording = (
        'The language "{language}" is listed as "{given}". Give it its code, as in "French (fr)".'
    )

    language: str
    given: str


class CutText(Detail):
    code = "form_cut_text"
    wording = 'A text of "{question}" is cut to {length:,} characters.'

    question: str
    length: int
