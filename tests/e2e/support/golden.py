"""Compares output with a file in golden/. UPDATE_GOLDEN=1 rewrites the files instead."""

import os
import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "golden"
VARYING = [
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "YYYY-MM-DDThh:mm:ssZ"),
    (r"\b(in|after) (\d+\.\ds|\d+m\d\ds)", r"\1 N.Ns"),
    (r"http://127\.0\.0\.1:\d+", "http://ENDPOINT"),
]


def assert_golden(name, text):
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    if os.environ.get("UPDATE_GOLDEN"):
        (FOLDER / name).write_text(text)
    assert text == (FOLDER / name).read_text()
