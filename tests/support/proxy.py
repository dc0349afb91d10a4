"""Caddy, with the file that Compose gives it."""

import shutil
import socket
import ssl
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.site import eventually, free_port

CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"
# Within Caddy's data folder, which is /data in its image.
ROOT_CERTIFICATE = "caddy/pki/authorities/local/root.crt"


@contextmanager
def running(command, domain, port, upstreams):
    """Start it on 127.0.0.1 alone, and give a TLS context that trusts only its authority."""
    shutil.which("caddy") or pytest.skip("Caddy was not found")
    local = CADDYFILE.read_text().replace("admin off", "admin off\ndefault_bind 127.0.0.1")
    (command.folder / "Caddyfile").write_text(local)
    command.environment |= {
        "TASKBOOK_DOMAIN": domain,
        "PROXY_HTTP_PORT": str(free_port()),
        "PROXY_HTTPS_PORT": str(port),
        "PROXY_UPSTREAMS": f"to {' '.join(upstreams)}",
        "XDG_DATA_HOME": str(command.folder),
        "XDG_CONFIG_HOME": str(command.folder),
    }
    with command.running("run", program=["caddy"]) as caddy:
        caddy.printed("(certificate obtained successfully)")
        tls = ssl.create_default_context(cafile=command.folder / ROOT_CERTIFICATE)
        # The certificate is put to use a moment after that line.
        eventually(lambda: _shakes_hands(tls, domain, port), seconds=30)
        yield tls


def _shakes_hands(tls, domain, port):
    with suppress(ssl.SSLError), socket.create_connection(("127.0.0.1", port)) as plain:
        tls.wrap_socket(plain, server_hostname=domain).close()
        return True
    return False
