"""Writes truth.json, which makes a folder a sample and says what is known to be in it."""

import json
from pathlib import Path
from typing import Any


def layout(value: Any, indent: str = "") -> str:
    """JSON that breaks only what does not fit on a line, so that a row of loads stays a row."""
    line = json.dumps(value)
    if len(indent + line) <= 140 or not isinstance(value, (dict, list)):
        return line
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + layout(item, inner) for item in value) + f"\n{indent}]"
    members = (f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def write_truth(folder: Path, kind: str, producer: str, **facts: Any) -> None:
    (folder / "truth.json").write_text(layout({"kind": kind, "producer": producer, **facts}) + "\n")
