"""Every table. A change here needs a migration; a test holds the two together."""

from taskbook.tables.admin import Backup, Erasure
from taskbook.tables.answers import Bookmark, LoggedAnswer, Media, Question, Remark
from taskbook.tables.base import Base
from taskbook.tables.books import Book, DisplacedDevice, Member, SpecVersion, Terminal
from taskbook.tables.events import Alert, AuditEvent, BookChanges, Webhook
from taskbook.tables.imports import (
    CellConflict,
    Contents,
    ErasedRow,
    Import,
    ImportStatus,
    StoredSnapshot,
)
from taskbook.tables.insights import PastForecast
from taskbook.tables.jobs import Analysis, Job, Worker
from taskbook.tables.labels import (
    ChosenFilter,
    Claim,
    Dispute,
    ExpertWeights,
    Label,
    QueuePart,
    Source,
    Verdict,
    WaitingFact,
)
from taskbook.tables.people import Role, SignIn, SignInAttempt, Token, TokenKind, User
from taskbook.tables.photos import AskedPhoto, PhotoFeatures, PhotoReading, StoredPhoto, UnreadPhoto
from taskbook.tables.records import (
    Conflict,
    Record,
    RecordStatus,
    Revision,
    SendBack,
    ShownAnswer,
    TakenCorrection,
)
from taskbook.tables.runs import (
    DatasetSample,
    Prediction,
    Promotion,
    Run,
    RunStatus,
    StoredBundle,
    StoredDataset,
)

__all__ = [
    "Alert",
    "Analysis",
    "AskedPhoto",
    "AuditEvent",
    "Backup",
    "Base",
    "Book",
    "BookChanges",
    "Bookmark",
    "CellConflict",
    "ChosenFilter",
    "Claim",
    "Conflict",
    "Contents",
    "DatasetSample",
    "DisplacedDevice",
    "Dispute",
    "ErasedRow",
    "Erasure",
    "ExpertWeights",
    "Import",
    "ImportStatus",
    "Job",
    "Label",
    "LoggedAnswer",
    "Media",
    "Member",
    "PastForecast",
    "PhotoFeatures",
    "PhotoReading",
    "Prediction",
    "Promotion",
    "Question",
    "QueuePart",
    "Record",
    "RecordStatus",
    "Remark",
    "Revision",
    "Role",
    "Run",
    "RunStatus",
    "SendBack",
    "ShownAnswer",
    "SignIn",
    "SignInAttempt",
    "Source",
    "SpecVersion",
    "StoredBundle",
    "StoredDataset",
    "StoredPhoto",
    "StoredSnapshot",
    "TakenCorrection",
    "Terminal",
    "Token",
    "TokenKind",
    "UnreadPhoto",
    "User",
    "Verdict",
    "WaitingFact",
    "Webhook",
    "Worker",
]
