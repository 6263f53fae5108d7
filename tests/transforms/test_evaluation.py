from collections import Counter
from fnmatch import filter as matching

import minecraft_data
import numpy as np
import pytest
from msgspec.structs import replace
from scipy import linalg, stats

from omnijarvis.schemas.errors import OmnijarvisError
from omnijarvis.schemas.evaluations import SuiteResult
from omnijarvis.schemas.play import Episode, PolicyPlayer
from omnijarvis.transforms.evaluation.fsd import embedded_ticks, frechet, fsd_figures
from omnijarvis.transforms.evaluation.scoreboard import scoreboard
from omnijarvis.transforms.evaluation.suite import BUILT_IN, assignments_of, parse_suite
from omnijarvis.transforms.evaluation.table import table_of

SUITES = {name: parse_suite(path.read_bytes(), name) for name, path in BUILT_IN.items()}


def told(instruction):
    return PolicyPlayer("p", "t", instruction, 32, 1.0, None)


def test_frechet_has_its_closed_form():
    # Both have independent axes, so the distance is the sum of (m1 - m2)² + (s1 - s2)² over the axes.
    unit = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * np.sqrt(3 / 4)
    assert frechet(unit * [1, 2], unit * [4, 1] + [3, 0]) == pytest.approx(9 + 9 + 1)
    first, second = (
        np.random.default_rng(seed).normal(size=(50, 6)) @ np.random.default_rng(seed).random((6, 6)) for seed in (0, 1)
    )
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert frechet(first, second) == pytest.approx(frechet(second, first)) == pytest.approx(expected)


def test_frechet_is_exact_with_fewer_clips_than_dimensions():
    clips = np.random.default_rng(0).normal(size=(3, 512))
    assert (frechet(clips, clips), frechet(clips, clips + 1)) == pytest.approx((0, 512), abs=1e-8)
    assert fsd_figures(clips[:1], clips)["fsd"] is None
    assert embedded_ticks(128) == list(range(0, 128, 8))
    assert embedded_ticks(16) == list(range(16))


def test_the_minecraft_suites_have_the_papers_sizes_and_name_only_what_the_game_has():
    assert len(SUITES["atomic"].tasks) == 4
    assert Counter(task.group for task in SUITES["programmatic"].tasks) == {
        "wooden": 10,
        "food": 5,
        "stone": 5,
        "iron": 5,
        "diamond": 5,
    }
    assert not any(task.inventory for task in SUITES["programmatic"].tasks)
    game = minecraft_data("1.16.5")
    for task in (task for suite in SUITES.values() if suite.game == "minecraft" for task in suite.tasks):
        for name in filter(None, (task.item, task.counter.partition(":")[2], *task.inventory)):
            assert matching([*game.items_name, *game.blocks_name], name), name
        assert task.biome in {None, *(biome["category"] for biome in game.biomes_list)}


def test_baselines_get_the_agents_worlds_and_each_other_instruction_equally_often():
    suite = SUITES["crafter"]
    own, random, misled = assignments_of(suite, "crafter", told).values()
    assert (
        [assignment.seed for assignment in own]
        == [assignment.seed for assignment in random]
        == [assignment.seed for assignment in misled]
    )
    assert len({assignment.seed for assignment in own}) == 180
    assert min(assignment.seed for assignment in own) >= 10**9
    assert {assignment.max_steps for assignment in own} == {300}
    pairs = Counter((assignment.task.instruction, assignment.player.instruction) for assignment in misled)
    assert pairs == {(a.instruction, b.instruction): 6 for a in suite.tasks for b in suite.tasks if a != b}


def board_of(suite, results):
    """`results` gives each task's rewards, with None for a crash."""
    first = {assignment.task.name: assignment for assignment in assignments_of(suite, "minerl", told)["agent"]}
    episodes = [
        Episode(
            "",
            first[name],
            "crash" if reward is None else "success" if reward else "failure",
            1,
            reward or 0,
            [],
            {},
            {},
            1,
        )
        for name, rewards in results.items()
        for reward in rewards
    ]
    return SuiteResult(**scoreboard(suite, episodes), measure=suite.measure, baselines={})


def test_a_crash_is_no_failure_and_each_task_weighs_the_same():
    results, suite = {"planks": [1, 1, 1, 0, None], "stick": [0], "bread": [None]}, SUITES["programmatic"]
    board = board_of(replace(suite, tasks=[task for task in suite.tasks if task.name in results]), results)
    interval = stats.binomtest(3, 4).proportion_ci(method="wilson")
    assert board["tasks"][0] == {
        "name": "planks",
        "episodes": 5,
        "successes": 3,
        "crashes": 1,
        "success_rate": 0.75,
        "interval": pytest.approx(tuple(interval), abs=1e-3),
        "paper": None,
    }
    rows = {row[0]: row[1:] for row in table_of(board)}
    assert rows["task"] == ["episodes", "crashes", "success", "95 % interval", "the paper"]
    assert rows["wooden (group)"] == ["6", "1", "38%", "23% to 88%", "95%"]
    assert rows["food (group)"] == ["1", "1", "", "", "44%"]


def test_a_reward_has_students_interval():
    (task, *_) = board_of(SUITES["atomic"], {"chop trees": [8, 10, 15, None]})["tasks"]
    assert task["reward"] == 11
    assert task["reward_interval"] == pytest.approx((2.04, 19.96), abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('tasks = [{name = "a", instruction = "b"}]', "needs an `item` or a `counter`"),
        ('tasks = [{name = "a", instruction = "b", item = "c", counter = "d:e"}]', "not both"),
        ('tasks = [{name = "a", instruction = "b", itme = "c"}]', "unknown field `itme`"),
        ('tasks = [{name = "a", instruction = "b", item = "c", biome = "dark_forest"}]', r"`tasks\[0\].biome`"),
        (
            'tasks = [{name = "a", instruction = "b", item = "c"}, {name = "a", instruction = "b", item = "c"}]',
            "same name",
        ),
        ("format = 2", "upgrade omnijarvis"),
    ],
)
def test_a_faulty_suite_is_refused_with_its_file_and_cause(text, message):
    with pytest.raises(OmnijarvisError, match=f"^mine.toml.*{message}"):
        parse_suite(f'game = "minecraft"\nmax_steps = 1\n{text}'.encode(), "mine.toml")
