"""What can be tried of the Compose layout with no containers."""

import http.client
import re
import socket
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import yaml

from taskbook.db import Database
from taskbook.settings import Settings
from tests.support import proxy
from tests.support.site import Site, free_port

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "deploying.md").read_text(encoding="utf-8")
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text(encoding="utf-8"))["services"]


@pytest.mark.sqlite_only
def test_a_client_that_opens_an_ip_address_gets_through_the_proxy(site, taskbook):
    # As when Docker forwards a port, the address that people open is not the one Caddy listens on.
    address, port = "127.0.0.2", free_port()

    with (
        proxy.running(taskbook, address, port, [site.url]) as tls,
        closing(http.client.HTTPConnection(address, port)) as client,
    ):
        # For an IP address, Python checks the certificate but sends no name, as browsers do.
        plain = socket.create_connection(("127.0.0.1", port))
        client.sock = tls.wrap_socket(plain, server_hostname=address)
        client.request("GET", "/healthz")

        assert client.getresponse().status == 200
    assert f"proxy:/data/{proxy.ROOT_CERTIFICATE}" in MANUAL


@pytest.mark.sqlite_only
def test_a_browser_stays_with_one_replica(site, book, taskbook, tmp_path):
    port = free_port()
    with (
        closing(Database.in_folder(tmp_path / "other")) as other_db,
        closing(Site(other_db)) as other,
        proxy.running(taskbook, "127.0.0.1", port, [site.url, other.url]) as tls,
        httpx.Client(base_url=f"https://127.0.0.1:{port}/api/v1", verify=tls) as browser,
    ):
        # Each has a database of its own here, so only one of them knows this token.
        browser.headers["Authorization"] = f"Bearer {site.admin_token}"

        statuses = {browser.get("/books/soil/runs").status_code for _ in range(12)}

    assert statuses in ({200}, {401})


def test_the_backup_before_an_upgrade_needs_no_folder_but_the_volume():
    """It is made by the image that is being replaced, which may be unable to make a folder."""
    [file] = re.findall(r"exec worker taskbook backup ([\w/.-]+)", MANUAL)

    assert f"data:{Path(file).parent}" in SERVICES["worker"]["volumes"]


def test_every_setting_can_be_given_in_the_env_file():
    fixed_by_the_image = {"data", "backups", "log_format"}
    names = {
        f"TASKBOOK_{name.upper()}" for name in Settings.model_fields.keys() - fixed_by_the_image
    }

    assert names - SERVICES["worker"]["environment"].keys() == set()
