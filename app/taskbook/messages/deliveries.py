"""What became of an alert on its way to a webhook or a mailbox."""

from taskbook.messages.base import Message


class Delivered(Message):
    code = "webhook_delivered"
    wording = "Delivered."


class Rejected(Message):
    code = "webhook_rejected"
    wording = "Not delivered: it answered {status}."

    status: int


class PrivateAddress(Message):
    code = "webhook_private_address"
    wording = "Not delivered: it is a private address, which this server does not allow."


class Unreachable(Message):
    code = "webhook_unreachable"
    wording = "Not delivered: {error}"

    error: str


class Withdrawn(Message):
    code = "delivery_withdrawn"
    wording = "Not delivered: the address was removed."


class MailAccepted(Message):
    code = "mail_accepted"
    wording = "The mail server accepted it."


class MailRefused(Message):
    code = "mail_refused"
    wording = 'Not sent: the mail server answered {status}, "{reply}".'

    status: int
    reply: str


class MailLoginRefused(Message):
    code = "mail_login_refused"
    wording = "Not sent: the mail server refused the login in the SMTP settings ({status})."

    status: int


class MailServerUntrusted(Message):
    code = "mail_server_untrusted"
    wording = "Not sent: the mail server's certificate could not be verified. {error}"

    error: str


class MailServerFailed(Message):
    code = "mail_server_failed"
    wording = "Not sent: the connection to the mail server failed. {error}"

    error: str


class NoMailServer(Message):
    code = "no_mail_server"
    wording = "Not sent: this server has no SMTP settings."
