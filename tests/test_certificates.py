"""HTTPS on a LAN, where the server is its own certificate authority."""

import ssl

import httpx
import pytest

from taskbook.errors import Invalid
from taskbook.server.tls.authority import for_lan
from taskbook.web import trust


def url_of(server):
    return server.printed(r"at (https://\S+)")


def sign_in_page(server, authority):
    """Fetch a page as a device would that trusts only this authority."""
    trusting = ssl.create_default_context(cadata=authority)
    return httpx.get(f"{url_of(server)}/sign-in", verify=trusting, timeout=60)


@pytest.mark.sqlite_only
def test_a_device_that_installed_the_authority_still_trusts_the_server_after_a_restart(taskbook):
    serve = ("serve", "--port", 0, "--https", "127.0.0.1")
    with taskbook.running_forked(*serve) as server:
        download = httpx.get(f"{url_of(server)}/trust/taskbook.crt", verify=False, timeout=60)
        assert trust.fingerprint(download.content) == server.printed(r"fingerprint: (\S+)")

    with taskbook.running_forked(*serve) as server:
        page = sign_in_page(server, download.content)

    assert "Secure" in page.headers["set-cookie"]


@pytest.mark.sqlite_only
def test_the_server_answers_with_a_certificate_that_the_admin_gives(taskbook, tmp_path):
    given = for_lan(tmp_path / "given", ["127.0.0.1"])
    files = ("--certificate", given.chain, "--key", given.key)

    with taskbook.running("serve", "--port", 0, *files) as server:
        page = sign_in_page(server, given.authority)

    assert "Secure" in page.headers["set-cookie"]


def test_the_authority_is_kept_when_the_server_gets_another_private_address(tmp_path):
    first = for_lan(tmp_path, ["192.168.1.20"])

    assert for_lan(tmp_path, ["10.0.0.7"]).authority == first.authority


@pytest.mark.parametrize("host", ["example.org", "203.0.113.5", "2001:db8::1"])
def test_the_authority_vouches_for_a_public_host_only_if_it_was_made_for_it(tmp_path, host):
    for_lan(tmp_path / "public", [host])
    for_lan(tmp_path / "private", ["192.168.1.20"])

    with pytest.raises(Invalid, match=host):
        for_lan(tmp_path / "private", [host])
