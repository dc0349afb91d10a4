"""The sorting book: a goal, an email address, and a model that has taken over."""

from taskbook.worker import checks


def let_the_model_take_over(story):
    """Leave records that the model keeps, and others that it has sent to the experts."""
    book = story.site.create_book(
        slug="sorting",
        title="Sorting",
        parameters=[{"key": "weight", "type": "number", "min": 0, "max": 400}],
        targets=[{"key": "size", "type": "choice", "levels": ["small", "large"]}],
    )
    weights = [round(story.random.uniform(50, 350), 1) for _ in range(170)]
    book.fill([({"weight": weight}, {"size": _size(weight)}) for weight in weights[:150]])
    story.train(book)

    book.set_policy(goal={"kind": "right", "target": "size"}, accepted_error=0.1, take_over=True)
    story.keep(book, *(story.enter(book.admin, {"weight": weight}) for weight in weights[150:]))
    checks.route_records(story.db, book.row())
    assert "size (model's answer)" in story.download("/books/sorting/export")[0]

    story.post("/books/sorting/progress/alerts/addresses", {"addresses": "packing@farm.invalid"})


def _size(weight):
    return "large" if weight > 200 else "small"
