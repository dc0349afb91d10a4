"""A bucket on a local server that speaks S3, and a server that sends its backups there."""

from uuid import uuid4

import httpx
import pytest
from pydantic import SecretStr

from taskbook.settings import Settings
from tests.admin.backups.support import ACCESS_KEY, SECRET_KEY, configure, give_new_key


@pytest.fixture(scope="session")
def s3_endpoint():
    from moto.server import ThreadedMotoServer  # Slow to import.

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(s3_endpoint):
    """The settings that send backups to a new bucket."""
    name = uuid4().hex
    httpx.put(f"{s3_endpoint}/{name}").raise_for_status()
    return {
        "backup_remote": f"s3://{name}/season",
        "backup_s3_endpoint": s3_endpoint,
        "backup_s3_region": "us-east-1",
        "backup_s3_access_key": SecretStr(ACCESS_KEY),
        "backup_s3_secret_key": SecretStr(SECRET_KEY),
    }


@pytest.fixture
def mounted(site, tmp_path):
    """A folder that the server sends its backups to."""
    (folder := tmp_path / "mounted").mkdir()
    configure(site, backup_remote=str(folder))
    return folder


@pytest.fixture
def key(site, book):
    """The text of the recovery key in use."""
    return give_new_key(site)


@pytest.fixture
def new_machine(tmp_path):
    return Settings(data=tmp_path / "new machine", database_url=None)


@pytest.fixture
def other(engine, postgres, tmp_path):
    """The settings of an empty database of the other kind."""
    url = postgres.new_database() if engine == "sqlite" else None
    return Settings(data=tmp_path / "other", database_url=url)
