"""Take and renew leases in a bucket.

A run takes a lease by creating a claim only if that file is absent, so of several that race, one wins. The holder keeps
renewing its claim, and one that stops changing belongs to a dead run. A holder that was only paused finds its claim
gone, and stops.
"""

import errno
import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import TYPE_CHECKING

import psutil

from ...runtime.processes import machine_id
from ...schemas.errors import DamagedError, LeaseLost, OmnijarvisError
from ...schemas.stored import Document, encode, fingerprint
from .. import layout
from .base import Store

if TYPE_CHECKING:
    from .remote import RemoteStore

_log = logging.getLogger(__name__)
_RENEW_S = 5.0
_EXPIRY_S = 30.0
_CLOCK_ERROR_S = 300.0


class _Claim(Document):
    machine: str
    process: int
    # When that process began, since process ids are used again.
    began: float
    # It rises with each renewal.
    beat: int
    holder: str = ""


class _Holder:
    """This keeps one process's claim in one folder."""

    def __init__(self, store: "RemoteStore", folder: str) -> None:
        self.store, self.folder, self.lost, self.renewed_at = store, folder, False, time.time()
        self.claim = _Claim(machine_id(), os.getpid(), psutil.Process().create_time(), 0, uuid.uuid4().hex)
        self.key, self._lock = f"{folder}/{self.claim.holder}.json", threading.Lock()

    def write(self, *, only_if_absent: bool = False) -> None:
        # This goes by the clock, since a machine that sleeps counts no other time.
        began, self.claim.beat = time.time(), self.claim.beat + 1
        self.store.write(self.key, encode(self.claim), only_if_absent=only_if_absent)
        self.renewed_at = began

    def is_alone(self) -> bool:
        claims = _claims(self.store, self.folder).values()
        return [claim.holder for claim in claims if claim and claim.beat] == [self.claim.holder]

    def renew(self, *, exclusive: bool) -> None:
        with self._lock, suppress(OSError, OmnijarvisError):
            self.lost = self.lost or (exclusive and not self.is_alone())
            if not self.lost:
                self.write()

    @contextmanager
    def renewed(self, *, exclusive: bool) -> Iterator[None]:
        def keep_renewing() -> None:
            while not released.wait(_RENEW_S):
                self.renew(exclusive=exclusive)

        released = threading.Event()
        (renewer := threading.Thread(target=keep_renewing, daemon=True)).start()
        try:
            yield
        finally:
            released.set()
            # A data loader's forked process has neither the thread nor the claim.
            if os.getpid() == self.claim.process:
                renewer.join()
                with suppress(OSError, OmnijarvisError):
                    if (stored := _read_claim(self.store, self.key)) and stored.holder == self.claim.holder:
                        self.store.delete(self.key)


_held: list[_Holder] = []


@contextmanager
def bucket_lease(store: "RemoteStore", stage: str) -> Iterator[None]:
    holder = _Holder(store, f"{layout.LEASES}/{stage}")
    while not _take(holder, _wait_for_rivals(store, stage, holder.folder)):
        # Two that have given way to each other must not come back together.
        time.sleep(Random().uniform(0.1, 0.5))
    _held.append(holder)
    try:
        with holder.renewed(exclusive=True):
            yield
            check_leases(store)
    finally:
        _held.remove(holder)


def _wait_for_rivals(store: Store, stage: str, folder: str) -> dict[str, _Claim | None]:
    """Return the folder's claims once all are dead. Raise as soon as one is renewed."""
    first_seen: dict[tuple[str, str], tuple[int, float]] = {}
    while True:
        claims, waiting = _claims(store, folder), False
        for key, claim in claims.items():
            if claim and not _has_ended(claim):
                if not first_seen:
                    _log.info("waiting to see whether another `%s` is still running", stage)
                beat, since = first_seen.setdefault((key, claim.holder), (claim.beat, time.monotonic()))
                if claim.beat > beat:
                    raise store.busy(stage, f" on {claim.machine.partition(' ')[0]}")
                waiting |= time.monotonic() - since < _EXPIRY_S
        if not waiting:
            return claims
        time.sleep(0.5)


def _take(holder: _Holder, dead: dict[str, _Claim | None]) -> bool:
    """Try to create the next claim. Runs that saw the same `dead` claims give it the same name, so one of them wins."""
    holder.key = f"{holder.folder}/{fingerprint(dead)}.json"
    try:
        holder.write(only_if_absent=True)
    except OSError as error:
        # Servers differ in how they refuse a name that is taken. Some have no conditional write at all.
        if not holder.store.exists(holder.key):
            if error.errno != errno.ENOSYS:
                raise
            holder.write()
    claims = _claims(holder.store, holder.folder)
    if not ((stored := claims.pop(holder.key, None)) and stored.holder == holder.claim.holder):
        return False
    # A run that looked earlier or later has seen other claims, and has given its own another name.
    if any(claim and dead.get(key) != claim for key, claim in claims.items()):
        holder.store.delete(holder.key)
        return False
    holder.store.delete(*dead)
    return True


def check_leases(store: Store) -> None:
    for holder in [holder for holder in _held if holder.store == store]:
        if time.time() - holder.renewed_at > _EXPIRY_S:
            holder.renew(exclusive=True)
        if holder.lost or time.time() - holder.renewed_at > _EXPIRY_S:
            raise LeaseLost(
                f"the lease {store.locate(holder.folder)} was lost, as after a long pause or outage, so another run "
                "may be doing this work: what is finished is kept, and the same command goes on from here"
            )


@contextmanager
def reader_claim(workspace: "RemoteStore", release: str) -> Iterator[None]:
    holder = _Holder(workspace, _readers(release))
    try:
        holder.write()
    except OSError as error:
        _log.warning("release %s cannot be kept from `prune` while it is read: %s", release, error.strerror)
        yield
    else:
        with holder.renewed(exclusive=False):
            yield


def has_readers(workspace: Store, release: str) -> bool:
    """Tell whether a release is being read. This goes by this machine's clock, and allows for that to be wrong."""
    recent = time.time() - _EXPIRY_S - _CLOCK_ERROR_S
    names = (name for name, file in workspace.files(_readers(release)).items() if file.modified > recent)
    claims = (_read_claim(workspace, f"{_readers(release)}/{name}") for name in names)
    return any(claim and not _has_ended(claim) for claim in claims)


def _readers(release: str) -> str:
    return f"{layout.LEASES}/readers/{release}"


def _claims(store: Store, folder: str) -> dict[str, _Claim | None]:
    return {key: _read_claim(store, key) for key in store.documents(folder)}


def _read_claim(store: Store, key: str) -> _Claim | None:
    """Return a claim, or None if the file is garbled: a living holder would have written it again."""
    try:
        return store.load(key, _Claim)
    except DamagedError:
        return None


def _has_ended(claim: _Claim) -> bool:
    if claim.machine != machine_id():
        return False
    try:
        process = psutil.Process(claim.process)
        return abs(process.create_time() - claim.began) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
