"""What an import says of submissions from ODK or Kobo, and of the rows of repeats."""

from taskbook.messages.base import Message


class SubmissionsRead(Message):
    code = "submissions_read"
    wording = (
        "This is an export of {tool}. Each submission keeps its id and its date, "
        "so a later export or a phone will not add it again."
    )

    tool: str


class SubmissionsRejected(Message):
    code = "submissions_rejected"
    wording = "Submissions that a reviewer rejected are added as excluded from training: {count}."

    count: int


class OldAnswersKept(Message):
    code = "old_answers_kept"
    wording = (
        '"{field}" does not fit today\'s form. What can be stored of it is kept. '
        "Rows: {count}. The first is row {row}: {cause}"
    )

    field: str
    count: int
    row: int
    cause: str


class MoreOldAnswersKept(Message):
    code = "more_old_answers_kept"
    wording = "More questions with answers that do not fit today's form: {count}."

    count: int


class RepeatSheetNotRead(Message):
    code = "repeat_sheet_not_read"
    wording = 'The sheet "{sheet}" was not read, as no repeat of the book has its questions.'

    sheet: str


class RepeatColumnNotRead(Message):
    code = "repeat_column_not_read"
    wording = 'The column "{column}" of "{sheet}" was not read, as the repeat has no such question.'

    sheet: str
    column: str


class RepeatRowsOrphaned(Message):
    code = "repeat_rows_orphaned"
    wording = (
        'Rows of "{sheet}" that belong to no row of the file were left out: {count}. '
        "The first is row {row}."
    )

    sheet: str
    count: int
    row: int


class RepeatNotInFile(Message):
    code = "repeat_not_in_file"
    wording = (
        'The file has no rows of the repeat "{field}". To add them, import Kobo\'s XLSX export '
        "or Central's ZIP."
    )

    field: str


class AttachmentsMissing(Message):
    code = "attachments_missing"
    wording = (
        'Files of "{field}" that did not come, or cannot be read: {count}. '
        'The first is "{name}", in row {row}. Import a ZIP of the sheet and its files to add them.'
    )

    field: str
    count: int
    name: str
    row: int
