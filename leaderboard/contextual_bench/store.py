"""Finished seeds on disk. A file is written once, whole, and never changed."""

import json
import uuid
import warnings
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from contextual_envs.atomic import write_atomically

FORMAT = 1
_METADATA = b"contextual_bench"


def write_table(path: Path, table: pa.Table, about: dict[str, Any]) -> None:
    buffer = pa.BufferOutputStream()
    metadata = {_METADATA: json.dumps({"format": FORMAT} | about)}
    table = table.replace_schema_metadata(metadata)
    pq.write_table(table, buffer, compression="zstd", write_page_checksum=True)
    write_atomically(path, buffer.getvalue().to_pybytes())


def read_table(path: Path) -> tuple[pa.Table, dict[str, Any]]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read()
        about = json.loads((table.schema.metadata or {})[_METADATA])
    except (OSError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a file of results, or is damaged: {error}") from None
    if about["format"] != FORMAT:
        raise ValueError(f"{path} has format {about['format']}; this version reads {FORMAT}.")
    return table, about


class Store:
    """A folder for each fingerprint, holding a Parquet file for each batch of seeds.

    Runs that share it need no lock. At worst both play a seed, and either copy will do.
    """

    def __init__(self, out: Path) -> None:
        self._folder = out / "cells"
        self._folder.mkdir(parents=True, exist_ok=True)

    def add(self, key: str, rows: list[dict[str, Any]], about: dict[str, Any]) -> None:
        path = self._folder / key / f"{rows[0]['seed']}-{uuid.uuid4().hex[:12]}.parquet"
        write_table(path, pa.Table.from_pylist(rows), about)

    def rows(self, key: str) -> dict[int, dict[str, Any]]:
        """What is stored under a fingerprint, by seed."""
        found: dict[int, dict[str, Any]] = {}
        for path in sorted((self._folder / key).glob("*.parquet")):
            try:
                found |= {row["seed"]: row for row in read_table(path)[0].to_pylist()}
            except ValueError as error:
                warnings.warn(f"{error} Its seeds are played again.", stacklevel=2)
        return found
