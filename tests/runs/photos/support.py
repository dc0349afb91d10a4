from taskbook.services.runs import photo_progress
from tests.support import photos
from tests.support.site import new_record


def leaf(number, key="leaf"):
    return {key: photos.data_url(photos.kind_of(number), number)}


def digest(number):
    return photos.digest(photos.kind_of(number), number)


def jpeg(number):
    return photos.jpeg(photos.kind_of(number), number)


def labelled(numbers):
    return [(leaf(number), {"stress": photos.kind_of(number)}) for number in numbers]


def send(client, *numbers, **more):
    records = [new_record(leaf(number), **more) for number in numbers]
    assert set(client.statuses(*records)) == {"stored"}
    return records


def notice(book):
    row = book.row()
    with book.site.db.read() as tx:
        found = photo_progress.notice(tx, row)
    return found and found.message
