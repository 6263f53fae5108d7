"""Tell how much of `crafter-long` is lost before the policy: by the scripted player, and by the decoder.

The decoder gets true codes: the scripted player plays each trunk in a copy of the world first, and that is encoded.
"""

import argparse
import copy
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from random import Random

import torch

from omnijarvis.schemas.actions import button_names
from omnijarvis.schemas.crafter import CRAFTER_COUNTERS
from omnijarvis.schemas.play import Task
from omnijarvis.training.crafter.controls import action_of
from omnijarvis.training.crafter.open_ended import OpenEndedPlayer
from omnijarvis.training.crafter.world import World, moments_of
from omnijarvis.training.loading import load_tokenizer
from omnijarvis.training.play.players import Decoder
from omnijarvis.training.tokenizer.model import BehaviorTokenizer
from omnijarvis.training.tokenizer.scoring import code_of_clip
from omnijarvis.transforms.evaluation.suite import BUILT_IN, parse_suite, world_seed
from omnijarvis.transforms.video.pictures import as_stored
from omnijarvis.workspace.stores import open_store
from omnijarvis.workspace.tokenizers import require_tokenizer

SUITE = parse_suite(BUILT_IN["crafter-long"].read_bytes(), "crafter-long")


def with_true_codes(world: World, wish: str, rng: Random, tokenizer: BehaviorTokenizer) -> Iterator[str]:
    decoder, length = Decoder(tokenizer, torch.Generator().manual_seed(0)), tokenizer.shape.trunk_length
    while True:
        rehearsal = copy.deepcopy(world, {id(world._env._textures): world._env._textures})
        script = OpenEndedPlayer(rehearsal, rng)
        moments = moments_of(rehearsal, (action for _ in range(length) for action in script.fulfil(wish)))
        frames = [moment.frame for moment in islice(moments, length)]
        decoder.follow(code_of_clip(tokenizer, as_stored(frames, tokenizer.shape)))
        yield from (action_of(button_names(decoder.act(world.frame).buttons)) for _ in range(length))


def succeeds(task: Task, number: int, workspace: str | None) -> bool:
    """Without a `workspace`, the scripted player plays itself."""
    torch.set_num_threads(1)
    wish = next(name for name, counters in CRAFTER_COUNTERS.items() if task.counter in counters)
    world, rng = World(world_seed(task.name, number)), Random(number)
    if workspace:
        actions = with_true_codes(world, wish, rng, load_tokenizer(require_tokenizer(open_store(workspace))))
    else:
        actions = OpenEndedPlayer(world, rng).fulfil(wish)
    moments = moments_of(world, islice(actions, SUITE.max_steps))
    return any(task.counter in moment.counters for moment in moments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", help="A workspace from `demo --agent --for crafter-long`")
    parser.add_argument("--tasks", nargs="+", default=["stone pickaxe", "iron", "iron pickaxe"])
    arguments, count = parser.parse_args(), SUITE.episodes
    with ProcessPoolExecutor() as pool:
        for task in (task for task in SUITE.tasks if task.name in arguments.tasks):
            for player, workspace in (("the scripted player", None), ("true codes", arguments.workspace)):
                successes = sum(pool.map(succeeds, [task] * count, range(count), [workspace] * count))
                print(f"{task.name}, {player}: {successes} of {count}", flush=True)


if __name__ == "__main__":
    main()
