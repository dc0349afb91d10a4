"""What is wrong with the server, for its status page and the `status` command."""

from typing import Literal

from taskbook.messages.base import AnyMessage, Message


class NoWorker(Message):
    code = "no_worker"
    wording = "No worker is running, so nothing is trained, imported or backed up."


class WritesRefused(Message):
    code = "writes_refused"
    wording = (
        "The database cannot be written to. Its disk may be full: make room there. Until then "
        "terminals keep their records, and answers are given but not logged."
    )


class LastBackupFailed(Message):
    code = "last_backup_failed"
    wording = "The last backup failed. {cause}"

    cause: AnyMessage


class BackupOverdue(Message):
    code = "backup_overdue"
    wording = "The scheduled backup is overdue."


class BackupNotSent(Message):
    code = "backup_not_sent"
    wording = "Backups are not getting off this machine. {cause} The worker keeps trying."

    cause: AnyMessage


class NoRecoveryKey(Message):
    code = "no_recovery_key"
    wording = "No backup leaves this machine until a recovery key is given, on the Status page."


class RecoveryKeyUnchecked(Message):
    code = "recovery_key_unchecked"
    wording = (
        "Nobody has given the recovery key for {days} days. Without it no backup that has left "
        "can be opened. Show that you still have it, on the Status page."
    )

    days: int


class DiskNearlyFull(Message):
    code = "disk_nearly_full"
    wording = "The disk of the {disk} has only {megabytes_free:,.0f} MB free."

    disk: Literal["database", "backups"]
    megabytes_free: float
