"""What has happened: the audit trail, each book's count of changes, alerts and their channels."""

# Imported for its listeners, which every process that adds to the ledger needs.
from taskbook.services.events import ledger_file as ledger_file
