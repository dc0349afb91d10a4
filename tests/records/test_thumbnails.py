"""Small copies of photos, and the table that shows them."""

import base64
import html
import io
import re

import pytest
from PIL import Image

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
