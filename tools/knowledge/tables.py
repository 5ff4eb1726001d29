"""Write a generated knowledge table and the list of inputs it was derived from.

Usage, from a generator in this folder:

    from tables import write_table

    write_table("symbols", {"cos": "m\\tGLIBC_2.2.5"}, ["libc6 2.36-9 3f1c..."])

The same rows always give the same bytes, so a table only shows up in a diff when its content changed.
"""

import gzip
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

GENERATED = Path(__file__).resolve().parents[2] / "data" / "generated"


def write_table(name: str, rows: Mapping[str, str], inputs: Iterable[str]) -> None:
    """Write NAME.tsv.gz (`key<TAB>value` lines, sorted bytewise by key) and NAME.inputs (sorted)."""
    for key, value in rows.items():
        if not key or "\t" in key or any(end in key + value for end in "\r\n"):
            raise ValueError(f"{name}: cannot store the row {key!r}: {value!r}")
    table = "".join(f"{key}\t{rows[key]}\n" for key in sorted(rows, key=str.encode))
    listing = "".join(f"{line}\n" for line in sorted(set(inputs)))
    GENERATED.mkdir(parents=True, exist_ok=True)
    _replace(GENERATED / f"{name}.tsv.gz", _compress(table.encode()))
    _replace(GENERATED / f"{name}.inputs", listing.encode())


def _compress(data: bytes) -> bytes:
    # GzipFile, unlike gzip.compress, writes the same header on every platform.
    buffer = io.BytesIO()
    with gzip.GzipFile(filename="", mode="wb", fileobj=buffer, compresslevel=9, mtime=0) as stream:
        stream.write(data)
    return buffer.getvalue()


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
