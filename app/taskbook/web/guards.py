"""The largest bodies, and the headers that every response carries."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskbook.sheets import limits

MAX_BODY_BYTES = 8 * 2**20
# What a form may hold beside its file.
FORM_BYTES = 2**20
MAX_UPLOAD_BYTES = limits.MAX_BYTES + FORM_BYTES
MAX_IMPORT_BYTES = limits.MAX_UPLOADED_ZIP_BYTES + FORM_BYTES

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# For files that users uploaded, which must never run as a page.
INERT_POLICY = "default-src 'none'; sandbox"

HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "geolocation=(self), camera=(self), microphone=()",
    "Cache-Control": "no-store",
}
# Browsers complain of this over plain HTTP.
HTTPS_HEADERS = {"Cross-Origin-Opener-Policy": "same-origin"}
STRICT_HEADERS = {"Strict-Transport-Security": "max-age=15552000"}


def with_pictures_from(server: str) -> str:
    """Return the policy for a page that also shows pictures from another server."""
    return POLICY.replace("img-src", f"img-src {server}")


class SecurityHeaders:
    """Adds the usual headers to each response, except those that it has set itself.

    `strict` tells browsers never to use plain HTTP here, nor to pass a certificate warning.
    """

    def __init__(self, app: ASGIApp, strict: bool) -> None:
        self.app = app
        self.plain = Headers(HEADERS).raw
        self.secure = Headers(HEADERS | HTTPS_HEADERS | (STRICT_HEADERS if strict else {})).raw

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                usual = self.secure if scope["scheme"] == "https" else self.plain
                already_set = {name for name, _ in message["headers"]}
                missing = [(name, value) for name, value in usual if name not in already_set]
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        await self.app(scope, receive, send_with_headers)
