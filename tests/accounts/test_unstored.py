import pytest
from sqlalchemy import text

from taskbook.services.accounts import users
from taskbook.tables import SignIn
from tests.support.site import eventually


@pytest.mark.postgresql_only
@pytest.mark.parametrize("shut_out", ["reset", "disabled"])
def test_a_sign_in_that_is_not_yet_stored_ends_for_good_when_its_user_is_shut_out(site, shut_out):
    site.add_user("second", "admin")
    with site.db.write() as tx:
        tx.execute(
            text("""
            CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RAISE disk_full; END';
            CREATE TRIGGER no_room BEFORE INSERT ON sign_ins EXECUTE FUNCTION no_room()""")
        )
    browser = site.visitor("second")
    assert browser.get("/status").url.path == "/status"

    with site.db.write() as tx:
        if shut_out == "reset":
            users.reset(tx, users.named(tx, "admin"), "second")
        else:
            users.set_disabled(tx, users.named(tx, "admin"), "second", True)

    assert browser.get("/status").url.path == "/sign-in"
    with site.db.write() as tx:
        tx.execute(text("DROP TRIGGER no_room ON sign_ins"))
    eventually(lambda: site.rows(SignIn.id))
    assert browser.get("/status").url.path == "/sign-in"
