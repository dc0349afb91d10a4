"""Small copies of photos, and the table that shows them."""

import base64
import html
import io
import re

import pytest
from PIL import Image

from taskbook.services.accounts import users
from taskbook.tables import Question
from tests.labels.support import add_leaves, id_of
from tests.records.support import TABLE
from tests.support import photos
from tests.support.site import new_record

pytestmark = pytest.mark.sqlite_only


def test_the_table_loads_small_photos_lazily_and_only_the_browser_may_keep_them(site, admin):
    file = io.BytesIO()
    Image.new("RGB", (800, 400), "green").save(file, "JPEG")
    photo = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
    site.create_book(**photos.FIELDS).admin.submit(new_record({"leaf": photo}))

    [source] = re.findall(r'loading="lazy"[^>]*src="([^"]+)"', admin.get(TABLE).text)
    thumbnail = admin.get(html.unescape(source))

    assert Image.open(io.BytesIO(thumbnail.content)).size == (160, 80)
    assert thumbnail.headers["cache-control"].startswith("private, max-age=")
    assert admin.get(source.replace("side=160", "side=161")).is_client_error
    assert site.visitor().get(source).url.path == "/sign-in"


def test_a_viewer_sees_the_photo_of_their_own_question_and_no_other(site):
    book = site.create_book(**photos.FIELDS)
    [uuid] = add_leaves(book, 1)
    asker, other = book.visitor("asker", "viewer"), book.visitor("other", "viewer")
    path = f"{TABLE}/{uuid}/photos/{photos.digest(photos.kind_of(0))}"
    assert asker.get(path).status_code == 403
    record_id = id_of(book, {"id": uuid})

    with site.db.write() as tx:
        tx.add(Question(record_id=record_id, user_id=users.find(tx, "asker").id))

    assert asker.get(path).content == photos.jpeg(photos.kind_of(0))
    assert other.get(path).status_code == 403
