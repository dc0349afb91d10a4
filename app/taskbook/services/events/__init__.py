"""What has happened: the audit trail, each book's count of changes, alerts and their channels."""
