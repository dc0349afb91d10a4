"""What might help when more records will not, from what the book's other analyses have found."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message
from taskbook.messages import goals as messages
from taskbook.model.report import Report
from taskbook.services.insights.health.report import Health
from taskbook.services.jobs import analyses
from taskbook.services.labels.agreement_report import FAIR_ALPHA, Agreement
from taskbook.tables import Book

# Shares of the records, at which each is worth a mention.
MANY_CONTRADICTED = 0.02
MANY_GAPS = 0.2
RARE_LEVEL = 0.05
MOST_GAPS_NAMED = 3
# The pages that show remedies are watched all day, and these analyses change slowly.
REST = timedelta(hours=6)


def ask_for_analyses(db: Database, book: Book) -> None:
    """Have a worker bring up to date what `find` reads."""
    analyses.want(db, book, Agreement, REST)
    analyses.want(db, book, Health, REST)


def find(tx: Session, book: Book, report: Report) -> Iterator[Message]:
    """Yield the remedies that suit the book and its run. The last suits any."""
    key = book.spec.targets[0].key
    agreement = analyses.read(tx, book, Agreement)
    compared = agreement.targets.get(key) if agreement else None
    if compared and compared.alpha is not None and compared.alpha < FAIR_ALPHA:
        yield messages.ExpertsDisagree()
    if health := analyses.read(tx, book, Health):
        yield from _of_the_records(book, health)
    if diagnostics := report.diagnostics.get(key):
        verdicts: Counter[str] = Counter()
        for verdict, _, records in diagnostics.confusions:
            verdicts[verdict] += records
        for level, records in verdicts.most_common()[-1:]:
            if records < RARE_LEVEL * verdicts.total():
                yield messages.RareLevel(level=level, share=records / verdicts.total())
    yield messages.NewParameter()


def _of_the_records(book: Book, health: Health) -> Iterator[Message]:
    if health.contradicted > MANY_CONTRADICTED * health.records:
        yield messages.RecordsContradict(records=health.contradicted)
    names = {parameter.key: parameter.name for parameter in book.spec.parameters}
    gap_shares = Counter(
        {
            column.field_key: column.gap_share
            for column in health.distributions
            if column.field_key in names and column.gap_share >= MANY_GAPS
        }
    )
    for key, share in gap_shares.most_common(MOST_GAPS_NAMED):
        yield messages.OftenMissing(parameter=names[key], share=share)
