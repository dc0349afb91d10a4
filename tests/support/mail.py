"""A real SMTP server on loopback, with a certificate from an authority of its own."""

import asyncio
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy
from threading import Thread

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

USER = "taskbook"
PASSWORD = "correct horse 81"


class Mailbox:
    """Keeps what arrives. `refusals` maps an address to the reply that it gets."""

    def __init__(self):
        self.mails = []
        self.logins = []
        self.refusals = {}
        self.hangs_up_at_quit = False
        self.settings = {}

    @property
    def recipients(self):
        return sorted(mail["To"] for mail in self.mails)

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login)
        if login == (USER.encode(), PASSWORD.encode()):
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"535 Not {login.password}")

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = message_from_bytes(envelope.content, policy=policy.default)
        assert envelope.rcpt_tos == [mail["To"]]
        self.mails.append(mail)
        return "250 OK"

    async def handle_QUIT(self, server, session, envelope):  # noqa: N802
        if self.hangs_up_at_quit:
            server.transport.abort()
        return "221 Bye"


@contextmanager
def serving(folder, security="starttls", certified="127.0.0.1"):
    """Yield a `Mailbox`, whose `settings` reach it. With no TLS it still offers to take a login."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(certified).configure_cert(context)
    mailbox = Mailbox()
    loop = asyncio.new_event_loop()

    def converse():
        return SMTP(
            mailbox,
            hostname="mail.test",
            tls_context=context if security == "starttls" else None,
            authenticator=mailbox.authenticate,
            auth_require_tls=False,
            loop=loop,
        )

    listening = loop.create_server(
        converse, "127.0.0.1", 0, ssl=context if security == "tls" else None
    )
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(listening, loop).result()
    mailbox.settings = {
        "smtp_host": "127.0.0.1",
        "smtp_port": server.sockets[0].getsockname()[1],
        "smtp_security": security,
        "smtp_ca_file": folder / "authority.pem",
        "smtp_from": "taskbook@server.test",
    }
    if security != "none":
        mailbox.settings |= {"smtp_user": USER, "smtp_password": PASSWORD}
    try:
        yield mailbox
    finally:
        asyncio.run_coroutine_threadsafe(_close(server), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _close(server):
    server.close()
    conversations = asyncio.all_tasks() - {asyncio.current_task()}
    for conversation in conversations:
        conversation.cancel()
    await asyncio.gather(*conversations, return_exceptions=True)
