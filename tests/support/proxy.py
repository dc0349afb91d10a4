"""Caddy, with the file that Compose gives it."""

import shutil
import ssl
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.site import free_port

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
        yield ssl.create_default_context(cafile=command.folder / ROOT_CERTIFICATE)
