"""A run's model as an ONNX file."""

import json
import subprocess
import sys
from importlib.util import find_spec

from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.services.runs import runs, serving
from taskbook.tables import Book

# `-P` keeps the working folder out of the path.
EXPORTER = (sys.executable, "-P", "-m", "taskbook.model.onnx_export")


def of_run(db: Database, book: Book, run_id: int) -> bytes:
    """Return a run's model as ONNX, with the book's costs, or refuse if the package is missing.

    Another process makes it, as importing onnx stops every thread of this one for half a second.
    """
    with db.read() as tx:
        bundle = serving.of_run(tx, runs.get(tx, book, run_id))
    if find_spec("onnx") is None:
        raise WrongState("This needs the onnx package on the server: pip install onnx")
    bundle.model.check_photo_encoder()
    given = json.dumps(book.policy.costs).encode() + b"\n" + bundle.to_bytes()
    return subprocess.run(EXPORTER, input=given, stdout=subprocess.PIPE, check=True).stdout
