"""Plays batches on a Dask cluster, whose workers need this package and share no files."""

import copy
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from contextual_bench import batch, fingerprint, user_code
from contextual_bench.packing import pack
from contextual_bench.suite import Entrant, Task
from contextual_bench.user_code import InFile, Sources
from contextual_bench.workers import Workers
from contextual_envs.checks import Ints

try:
    import distributed
except ImportError:
    raise ImportError('A cluster needs the `cluster` extra: pip install ".[cluster]".') from None

_SECONDS_TO_CONNECT = 10
# A worker's threads would race to import users' files, and episodes hold the GIL anyway.
_ONE_AT_A_TIME = threading.Lock()


class Cluster(Workers):
    """Dask plays a dead worker's batch again elsewhere, and sends it what the batch needs."""

    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except OSError as error:
            raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
        self._executor = self._client.get_executor(pure=False)
        self._installed = _installed()
        self._sent: dict[int, Any] = {}
        if not self._client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)

    def slots(self) -> int:
        # Twice the workers, so that each has its next batch at hand.
        return max(1, 2 * len(self._client.nthreads()))

    def submit(self, task: Task, entrant: Entrant, seeds: Sequence[int], at: Ints) -> Future:
        pickles = self._send(task, "env", "kwargs"), self._send(entrant, "maker", "params")
        # A tuple, because Dask would search a list for futures.
        return self._executor.submit(_play, self._installed, *pickles, tuple(seeds), at)

    def _send(self, item: Task | Entrant, maker: str, settings: str) -> Any:
        """Upload an item once. As a task and not scattered data, it outlives any worker."""
        if id(item) not in self._sent:
            packed = copy.copy(item)
            setattr(packed, maker, _packed(getattr(item, maker)))
            setattr(packed, settings, {k: _packed(v) for k, v in getattr(item, settings).items()})
            imported = fingerprint.user_sources(packed).values()
            # The modules come first, so that they are in place when the item is unpickled.
            pickled = pack(packed, first=[_Parcel(files, True) for files in imported])
            self._sent[id(item)] = self._client.submit(bytes, pickled, pure=False)
        return self._sent[id(item)]

    def __exit__(self, *error: Any) -> None:
        self._client.close()


def _installed() -> dict[str, str]:
    return {"contextual-envs": fingerprint.code_digest()[:12]} | fingerprint.versions()


def _play(
    wanted: dict[str, str], task: bytes, entrant: bytes, seeds: Sequence[int], at: Ints
) -> batch.Outcome:
    for name, version in _installed().items():
        if version != wanted[name]:
            raise RuntimeError(f"A worker has {name} {version}, but the client {wanted[name]}.")
    with _ONE_AT_A_TIME:
        return batch.play_pickled(task, entrant, seeds, at)


def _packed(value: Any) -> Any:
    if isinstance(value, InFile):
        return replace(value, folder=_Parcel(value.sources))  # type: ignore[arg-type]
    if path := fingerprint.file_named(value):
        return _Parcel({path.name: path.read_bytes()}, member=path.name)
    return value


@dataclass
class _Parcel:
    """Files that unpickle as the path of their copy on the worker."""

    files: Sources
    importable: bool = False
    member: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        digest = user_code.digest_of(self.files)[:32]
        return _unpack, (digest, self.files, self.importable, self.member)


def _unpack(digest: str, files: Sources, importable: bool, member: str) -> Any:
    worker = distributed.get_worker()
    folder = Path(worker.local_directory, digest)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
            draft = Path(scratch, "files")
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            draft.rename(folder)
    if importable and sys.path[0] != str(folder):
        user_code.import_from(folder, list(files))
    return str(folder / member) if member else folder
