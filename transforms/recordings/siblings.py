"""Pair the videos and the logs that lie in different folders, such as `videos/NAME.mp4` and `jsonl/NAME.jsonl`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ...schemas.recordings import Listing
from ...schemas.stored import fingerprint
from .names import is_vpt_name, recording_id, split_extension

_NAMED = 4


def pair_siblings(listings: Iterable[Listing]) -> dict[Listing, list[Listing]]:
    """Return what takes the place of each lone video and lone log for which another folder has a partner."""
    videos, logs = defaultdict[str, list[Listing]](list), defaultdict[str, dict[str, Listing]](dict)
    for listing in listings:
        if listing.missing == listing.log:
            videos[_name(listing.video)].append(listing)
        elif listing.missing == listing.video and listing.size:
            logs[_name(listing.log)][listing.log] = listing
    paired = defaultdict[Listing, list[Listing]](list)
    for name in videos.keys() & logs.keys():
        for video, candidates, pair in _pairs(name, videos[name], list(logs[name].values())):
            for lone in (video, *candidates):
                paired[lone].append(pair)
    return paired


def _pairs(name: str, videos: list[Listing], logs: list[Listing]) -> Iterator[tuple[Listing, list[Listing], Listing]]:
    """Yield each video of one name that some log may belong to, with those logs and with its new listing."""
    by_place = defaultdict[str, list[Listing]](list)
    for log in logs:
        for place in _places(log.log):
            by_place[place].append(log)
    candidates = {
        video: list(dict.fromkeys(log for place in _places(video.video) for log in by_place.get(place, ())))
        for video in videos
    }
    if is_vpt_name(name) and not any(candidates.values()):
        candidates = dict.fromkeys(videos, logs)
    claims = defaultdict[Listing, set[str]](set)
    for video, own in candidates.items():
        for log in own:
            claims[log].add(video.video)
    for video, own in candidates.items():
        rivals = {other for log in own for other in claims[log]}
        # Two encodings that lie side by side share a log, as they do when it lies beside them.
        if len(own) == 1 == len({split_extension(other)[0] for other in rivals}):
            yield video, own, _joined(video, own[0])
        elif own:
            yield video, own, _ambiguous(video, sorted(rivals), sorted(log.log for log in own))


def _name(path: str) -> str:
    return recording_id(split_extension(path)[0].rpartition("/")[2])


def _places(path: str) -> list[str]:
    """Return a file's folder, and that path without each of its parts in turn. Siblings have one in common."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:at] + parts[at + 1 :]) for at in range(len(parts) + 1)]


def _joined(video: Listing, log: Listing) -> Listing:
    return replace(
        video,
        log=log.log,
        stamp=f"{video.stamp} {log.stamp}",
        size=(video.size or 0) + (log.size or 0),
        log_size=log.size,
        version=video.version or log.version,
        task=video.task or log.task,
        options=video.options or log.options,
        missing=None,
    )


def _ambiguous(video: Listing, videos: list[str], logs: list[str]) -> Listing:
    def named(files: list[str]) -> str:
        return " or ".join(files[:_NAMED] + [f"{len(files) - _NAMED:,} others"] * (len(files) > _NAMED))

    reason = f"more than one pairing is possible: {named(videos)} may belong with {named(logs)}"
    advice = "name only the folders that are meant, or put each log beside its video"
    return replace(video, ambiguity=f"{reason}; {advice}", stamp=f"{video.stamp} {fingerprint(videos, logs)}")
