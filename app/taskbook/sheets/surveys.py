"""Recognises the exports of survey tools, whose bookkeeping says nothing about a case."""

import re
from dataclasses import dataclass

# What ODK's and Kobo's forms record about the device and the interview.
FORM_METADATA = (
    r"start|end|today|deviceid|subscriberid|simserial|phonenumber|username|audit(_URL)?"
    r"|(meta[-/:])?(instanceID|instanceName|rootUuid|deprecatedID)|meta[-/:]audit"
)
REDCAP_BOOKKEEPING = (
    r"redcap_.*|.*_(complete|timestamp)|Event Name|Repeat (Instrument|Instance)"
    r"|Data Access Group|Survey (Identifier|Timestamp)"
)


@dataclass(frozen=True)
class SurveyTool:
    """The patterns are for whole names of columns, in any letter case."""

    name: str
    sign: str  # An export has at least `signs_needed` such columns.
    signs_needed: int
    bookkeeping: str  # Its other columns, whose names are too common to be signs.
    reference: str = ""  # The id of a submission, which stays when that is edited.

    def shown_by(self, names: list[str]) -> bool:
        return sum(_matches(self.sign, name) for name in names) >= self.signs_needed

    def keeps(self, name: str) -> bool:
        return _matches(f"{self.sign}|{self.bookkeeping}", name)

    def names_rows_by(self, name: str) -> bool:
        return _matches(self.reference, name)


TOOLS = (
    SurveyTool(
        "KoboToolbox",
        r"_(id|uuid|index|submission_time|validation_status|submitted_by|parent_index|_version__)",
        signs_needed=2,
        bookkeeping=rf"_(notes|status|tags|version_.*|parent_table_name|submission_.*)|.*_URL"
        rf"|_.*_(precision|altitude)|{FORM_METADATA}",
        reference="_id",
    ),
    SurveyTool(
        "ODK Central",
        r"KEY|PARENT_KEY|SubmissionDate|Submitter(ID|Name)|Attachments(Present|Expected)"
        r"|ReviewState|FormVersion|meta-instanceID",
        signs_needed=2,
        bookkeeping=rf"Status|Edits|SET-OF-.*|.*-(Accuracy|Altitude)|{FORM_METADATA}",
        reference="KEY",
    ),
    SurveyTool(
        "Qualtrics",
        r"Response ?Id|Duration \(in seconds\)|Recorded ?Date|Distribution ?Channel|User ?Language"
        r"|Recipient ?(Last ?Name|First ?Name|Email)|IP ?Address",
        signs_needed=2,
        bookkeeping=r"(Start|End) ?Date|Status|Response ?(Type|Set)|Progress|Finished|Q_.*"
        r"|External ?(Data ?)?Reference|Location ?(Latitude|Longitude|Accuracy)"
        r"|.*_(First Click|Last Click|Page Submit|Click Count)",
        reference="Response ?Id",
    ),
    SurveyTool(
        "REDCap",
        r"redcap_.*|record[_ ]id|Complete\?( \(\d+\))?",
        signs_needed=1,
        bookkeeping=REDCAP_BOOKKEEPING,
    ),
    SurveyTool(
        "REDCap, with an id of the project's own",
        r"study_id|\w+_complete",
        signs_needed=2,
        bookkeeping=REDCAP_BOOKKEEPING,
    ),
    SurveyTool(
        "Google Forms",
        r"Timestamp|Отметка времени|Marca temporal|Horodateur|Zeitstempel|Carimbo de data/hora",
        signs_needed=1,
        bookkeeping=r"Email Address|Username|Total score|.* \[(Score|Feedback)\]",
    ),
)
ODK_TOOLS = TOOLS[:2]


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name, re.IGNORECASE) is not None


def subject_of(names: list[str]) -> str | None:
    """Return REDCap's column of patients, whatever a project calls it: its own follow that one."""
    is_redcaps = [name.startswith("redcap_") for name in names[:2]]
    return names[0] if is_redcaps == [False, True] or names[0] == "study_id" else None


def tool_of(names: list[str]) -> SurveyTool | None:
    """Return the tool that exports columns of these names, if they show one."""
    return next((tool for tool in TOOLS if tool.shown_by(names)), None)
