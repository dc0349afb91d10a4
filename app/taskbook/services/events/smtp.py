"""Handing one email to the mail server that the settings name."""

import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage

from taskbook.errors import printable
from taskbook.messages import Setback
from taskbook.messages.deliveries import (
    MailLoginRefused,
    MailRefused,
    MailServerFailed,
    MailServerUntrusted,
)
from taskbook.services.events.channels import Undeliverable
from taskbook.settings import Settings

TIMEOUT_SECONDS = 20
LONGEST_ERROR = 200
USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
FIRST_PERMANENT_STATUS = 500


def send(settings: Settings, mail: EmailMessage, address: str) -> None:
    """Send the mail to one address, or raise `Setback` with why the server did not take it."""
    try:
        _converse(settings, mail, address)
    except smtplib.SMTPAuthenticationError as error:
        # Without the server's words, which may quote what it was sent.
        raise Setback(MailLoginRefused(status=error.smtp_code)) from None
    except smtplib.SMTPRecipientsRefused as error:
        refused = _refused(*error.recipients[address])
        is_permanent = refused.status >= FIRST_PERMANENT_STATUS
        raise (Undeliverable(refused) if is_permanent else Setback(refused)) from None
    except smtplib.SMTPResponseException as error:
        raise Setback(_refused(error.smtp_code, error.smtp_error)) from None
    except ssl.SSLCertVerificationError as error:
        raise Setback(MailServerUntrusted(error=_quoted(error.verify_message))) from None
    except (OSError, UnicodeError) as error:
        raise Setback(MailServerFailed(error=_quoted(str(error)))) from None


def _converse(settings: Settings, mail: EmailMessage, address: str) -> None:
    context = ssl.create_default_context(cafile=settings.smtp_ca_file)
    with closing(_connect(settings, context)) as server:
        if settings.smtp_security == "starttls":
            server.starttls(context=context)  # It raises if the server does not offer it.
        if settings.smtp_user and settings.smtp_password:
            server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
        server.send_message(mail, settings.smtp_from, [address])
        # The mail has been accepted, so a failure to part must not have it sent again.
        with suppress(OSError):
            server.quit()


def _connect(settings: Settings, context: ssl.SSLContext) -> smtplib.SMTP:
    assert settings.smtp_host, "the channel checks that there is a server"
    port = settings.smtp_port or USUAL_PORTS[settings.smtp_security]
    if settings.smtp_security == "tls":
        return smtplib.SMTP_SSL(settings.smtp_host, port, timeout=TIMEOUT_SECONDS, context=context)
    return smtplib.SMTP(settings.smtp_host, port, timeout=TIMEOUT_SECONDS)


def _refused(status: int, reply: bytes | str) -> MailRefused:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return MailRefused(status=status, reply=_quoted(text))


def _quoted(text: str) -> str:
    return printable(" ".join(text.split()), LONGEST_ERROR)
