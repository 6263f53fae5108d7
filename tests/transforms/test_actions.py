"""The recorder's quirks, one test each."""

import io

import pytest

from omnijarvis.schemas.actions import button_names
from omnijarvis.schemas.decoded_actions import camera_bins
from omnijarvis.transforms.logs.actions import gui_scale_of
from omnijarvis.transforms.logs.log import read_log
from tests.made_up import line, log_bytes


def read(lines, **options):
    return read_log(io.BytesIO(log_bytes(lines)), **options)


def buttons(lines):
    return [button_names(action.buttons) for action in read(lines).actions]


@pytest.mark.parametrize(
    ("key", "button"),
    [
        ("w", "forward"), ("s", "back"), ("a", "left"), ("d", "right"), ("space", "jump"), ("left.shift", "sneak"),
        ("left.control", "sprint"), ("e", "inventory"), ("q", "drop"), ("f", "swapHands"),
        ("1", "hotbar.1"), ("9", "hotbar.9"),
    ],
)  # fmt: skip
def test_keys(key, button):
    assert buttons([line(0, keys=[key])]) == [[button]]


def test_mouse_buttons():
    assert buttons([line(n, keys=(), buttons=[n]) for n in range(3)]) == [["attack"], ["use"], ["pickItem"]]


def test_a_click_that_is_new_on_line_0_counts_only_after_its_release():
    held = [([0, 1], [0, 1]), ([0, 1], []), ([1], []), ([0, 1], [0]), ([0, 1], [1])]
    lines = [line(n, keys=(), buttons=now, new_buttons=new) for n, (now, new) in enumerate(held)]
    assert buttons(lines) == [[], [], [], ["attack"], ["attack", "use"]]
    assert read(lines).repairs["stale_button"] == 6


def test_a_button_that_is_held_but_not_new_on_line_0_is_real():
    assert buttons([line(n, keys=(), buttons=[0]) for n in range(2)]) == [["attack"], ["attack"]]


def test_the_wheel_becomes_a_hotbar_key_once_on_the_line_before_the_change():
    lines = [line(n, keys=(), hotbar=slot, wheel=-1 * (n == 1)) for n, slot in enumerate([3, 3, 4, 4])]
    assert buttons(lines) == [[], ["hotbar.5"], [], []]


def test_a_digit_key_is_not_doubled_by_the_change_that_it_causes():
    lines = [line(0, keys=["3"]), line(1, keys=(), hotbar=2)]
    assert buttons(lines) == [["hotbar.3"], []]
    assert "wheel_as_hotbar" not in read(lines).repairs


def test_the_camera_is_pitch_then_yaw_and_keeps_fractions():
    assert read([line(0, dx=37.5, dy=-3)]).actions[0][1:] == (-0.45, 5.625)


def test_a_turn_beyond_180_degrees_is_zero_and_counted():
    log = read([line(0, dx=1201, dy=2), line(1, dx=1200), line(2, dy=-5000)])
    assert [action[1:] for action in log.actions] == [(0.3, 0), (0, 180), (0, 0)]
    assert log.repairs["impossible_turn"] == 2


def test_escape_closes_a_gui_and_is_nothing_elsewhere():
    lines = [line(0, keys=["escape"], gui=True), line(1, keys=()), line(2, keys=["escape"])]
    assert buttons(lines) == [["inventory"], [], []]


@pytest.mark.parametrize(
    ("version", "yaw"), [("5.7", 0.75), ("5.8", 0.75), ("6.7", 3), ("6.9", 3), ("6.10", 1.5), (None, 1.5)]
)
def test_the_mouse_in_a_gui_is_scaled_by_version(version, yaw):
    log = read([line(0, dx=10, gui=True), line(1, dx=10)], gui_scale=gui_scale_of(version))
    assert [action.yaw for action in log.actions] == [yaw, 1.5]


def test_other_keys_and_null_devices_are_ignored_and_counted():
    lines = [
        line(0, keys=["f3", "w"], buttons=[4]),
        line(1) | {"mouse": None},
        line(2, buttons=[1]) | {"keyboard": None},
    ]
    assert buttons(lines) == [["forward"], ["forward"], ["use"]]
    assert read(lines).repairs == {"unknown_key": 1, "unknown_button": 1, "null_mouse": 1, "null_keyboard": 1}


def test_a_log_without_hotbar_counters_or_inventory_is_usable():
    lines = [{key: line(n)[key] for key in ("mouse", "keyboard", "isGuiOpen")} for n in range(2)]
    assert buttons(lines) == [["forward"], ["forward"]]
    assert read(lines).events == []


def test_camera_bins_are_mu_law():
    # The bins' centres are 10 * (11 ** (k / 5) - 1) / 10 degrees: 0.62, 1.61, 3.22, 5.81 and 10.
    assert camera_bins([-50, -10, -1.61, 0, 0.2, 0.62, 3.22, 5.81, 99]).tolist() == [0, 0, 3, 5, 5, 6, 8, 9, 10]
