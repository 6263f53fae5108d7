import msgspec

from omnijarvis.transforms.logs.counters import inventory_of
from tests.made_up import line
from tests.transforms.test_actions import read


def events(lines):
    return [msgspec.structs.astuple(event) for event in read(lines).events]


def test_counters_on_line_0_are_history_and_later_rises_are_events():
    counts = [{"mine_block:stone": 40}, {"mine_block:stone": 41}, {"mine_block:stone": 41, "craft_item:stick": 56}]
    lines = [line(n, stats=stats) for n, stats in enumerate(counts)]
    assert events(lines) == [(1, "mine_block", "stone", 1), (2, "craft_item", "stick", 56)]
    assert [msgspec.structs.astuple(tally) for tally in read(lines).history] == [("mine_block", "stone", 40)]


def test_in_a_new_world_the_first_counters_are_events():
    lines = [line(n) | {"stats": {}} for n in range(5)] + [line(5, stats={"pickup:dirt": 2})]
    assert events(lines) == [(5, "pickup", "dirt", 2)]
    assert read(lines).history == []


def test_clocks_distances_and_crafted_air_make_no_events():
    names = ["play_one_minute", "sneak_time", "time_since_rest", "walk_one_cm", "jump"]
    lines = [line(n, stats={"craft_item:air": n, **{f"custom:{name}": n for name in names}}) for n in range(3)]
    assert events(lines) == [(1, "custom", "jump", 1), (2, "custom", "jump", 1)]
    assert read(lines).repairs == {"meaningless_counter": 2}


def test_a_rise_on_a_lost_line_is_found_on_the_next():
    lines = [line(0), b'{"mouse": {"x"', line(2, stats={"kill_entity:cow": 1})]
    assert events(lines) == [(2, "kill_entity", "cow", 1)]


def test_stacks_of_one_type_add_up():
    log = read([line(0, inventory=[("dirt", 64), ("stick", 2), ("dirt", 6), ("air", 0)])])
    assert inventory_of(log.lines[0].inventory) == {"dirt": 70, "stick": 2}


def test_time_is_never_used_for_alignment():
    lines = [line(n, milli=milli, stats={"custom:jump": n // 2}) for n, milli in enumerate([0, 7798, 7800])]
    assert events(lines) == [(2, "custom", "jump", 1)]
