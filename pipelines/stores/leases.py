"""A lease in a bucket. It needs no conditional write, which not every server has.

Each run writes a claim of its own and then lists the claims: of two that race, at least one sees the other and steps
back. The holder renews its claim, so one that is not renewed belongs to a dead run.
"""

import logging
import os
import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from ...schemas.errors import OmnijarvisError
from ...schemas.stored import Document
from .. import layout
from .base import Store
from .machine import machine_id

_log = logging.getLogger(__name__)
_RENEW_S = 5.0
_EXPIRY_S = 30.0


class _Claim(Document):
    machine: str
    process: int
    # When that process began. Process ids are used again.
    began: float
    # 0 while it is only a bid. It rises with each renewal.
    beat: int


@contextmanager
def bucket_lease(store: Store, stage: str) -> Iterator[None]:
    folder, name = f"{layout.LEASES}/{stage}", f"{uuid.uuid4().hex}.json"
    released = threading.Event()

    def claim(beat: int) -> None:
        store.save(f"{folder}/{name}", _Claim(machine_id(), os.getpid(), psutil.Process().create_time(), beat))

    def renew() -> None:
        beat = 0
        while not released.wait(_RENEW_S):
            # If the lease is lost, work may be done twice, but to the same result.
            with suppress(OSError, OmnijarvisError):
                claim(beat := beat + 1)

    renewer = threading.Thread(target=renew, daemon=True)
    try:
        beats: dict[str, int] = {}
        claim(0)
        while _has_rivals(store, stage, folder, name, beats):
            store.delete(f"{folder}/{name}")
            time.sleep(random.uniform(0.5, 1.5))
            claim(0)
        renewer.start()
        yield
    finally:
        released.set()
        if renewer.is_alive():
            renewer.join()
        with suppress(OSError, OmnijarvisError):
            store.delete(f"{folder}/{name}")


def _has_rivals(store: Store, stage: str, folder: str, own: str, beats: dict[str, int]) -> bool:
    """Deletes dead claims, and raises once one has proved to be alive. `beats` is each one's when first seen."""
    files, found = store.files(folder), False
    # Both times are the server's, so this machine's clock does not matter.
    now = files.pop(own).modified
    for name, file in files.items():
        if (rival := store.load(f"{folder}/{name}", _Claim)) is None:
            continue
        if now - file.modified > _EXPIRY_S or _has_ended(rival):
            store.delete(f"{folder}/{name}")
            continue
        if not beats:
            _log.info("waiting to see whether another `%s` is still running", stage)
        if rival.beat > beats.setdefault(name, rival.beat):
            raise store.busy(stage, f" on {rival.machine.partition(' ')[0]}")
        found = True
    return found


def _has_ended(claim: _Claim) -> bool:
    if claim.machine != machine_id():
        return False
    try:
        process = psutil.Process(claim.process)
        return abs(process.create_time() - claim.began) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
