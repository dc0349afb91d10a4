"""Reads a line of costs as JSON and then a bundle, and writes its ONNX file."""

import json
import sys

from taskbook.model.bundle import Bundle
from taskbook.model.onnx_export import export

if __name__ == "__main__":
    costs = json.loads(sys.stdin.buffer.readline())
    sys.stdout.buffer.write(export(Bundle.from_bytes(sys.stdin.buffer.read()), costs))
