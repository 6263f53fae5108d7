"""The shards of the current pack, as later stages find them."""

import hashlib

from msgspec.structs import replace

from ..schemas.corpus import Pack, PackedShard
from ..schemas.errors import OmnijarvisError
from . import layout
from .workspace import Workspace


def require_pack(workspace: Workspace) -> Pack:
    pack = workspace.load(layout.PACK, Pack)
    if pack is None:
        raise OmnijarvisError(f"{workspace.root} has no pack: run `omnijarvis pack` first")
    return pack


def checksum(workspace: Workspace, key: str) -> str:
    with workspace.open(key) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # pyright: ignore[reportArgumentType]


def intact_shard(workspace: Workspace, key: str) -> PackedShard | None:
    """A shard's marker, if the shard is as it was packed. Reads it only if its stamp has changed."""
    marker, stamp = workspace.load(layout.shard_marker(key), PackedShard), workspace.stamp(layout.shard(key))
    if marker is None or stamp is None:
        return None
    if stamp != marker.stamp:
        if checksum(workspace, layout.shard(key)) != marker.sha256:
            return None
        workspace.save(layout.shard_marker(key), replace(marker, stamp=stamp))
    return marker
