"""Account for each line of a recording in a pack."""

from collections import Counter
from collections.abc import Collection, Mapping

from ...schemas.quality import RecordingAccount
from ...schemas.quests import Linked
from ...schemas.recordings import Entry
from .windows import window_count


def left_out_of(entry: Entry, window: int, selected: Collection[int], packed: Collection[int]) -> dict[str, int]:
    """Count the ticks in no sample. `selected` are the windows that pass the filters, and `packed` those with texts."""
    if entry.waiting:
        return {"waiting": entry.ticks}
    length, left_out = window * entry.trunk_length, Counter[str]()
    for number in range(window_count(entry.trunks, window)):
        if number not in packed:
            reason = "faulty_texts" if number in selected else "not_selected"
            left_out[reason] += min(length, entry.ticks - number * length)
    return left_out


def account_of(entry: Entry, left_out: Mapping[str, int], linked: Linked | None) -> RecordingAccount:
    if entry.summary is None:
        return RecordingAccount(entry.id, fault=entry.fault, version=entry.listing.version)
    return RecordingAccount(
        id=entry.id,
        key=entry.key,
        version=entry.listing.version,
        agent=entry.agent,
        action_source=entry.action_source,
        lines=entry.summary.lines,
        dropped=entry.summary.dropped,
        left_out={reason: ticks for reason, ticks in left_out.items() if ticks},
        repairs=entry.summary.repairs,
        camera_agreement=entry.camera_agreement,
        session=linked.session if linked else "",
        join=linked.join if linked else "",
    )
