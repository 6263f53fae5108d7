"""List the command line's flags in groups. Each command takes some of the groups."""

import argparse
from typing import Any

from ..schemas.evaluations import OTHER_EVALUATIONS
from ..schemas.exports import FORMATS
from ..schemas.play import WORLDS

_Flag = tuple[str, str, dict[str, Any]]


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def natural(text: str) -> int:
    return 0 if text == "0" else positive(text)


def port(text: str) -> int:
    if (number := natural(text)) >= 2**16:
        raise argparse.ArgumentTypeError(f"{text!r} is no port: they end at 65535")
    return number


def _flag(usage: str, meaning: str, **options: Any) -> _Flag:
    """Describe a flag by its usage. One without a value is a switch, and the value `N` is a positive number."""
    name, _, value = usage.partition(" ")
    if value:
        return name, meaning, {"metavar": value, **({"type": positive} if value == "N" else {})} | options
    return name, meaning, options or {"action": "store_true"}


def _filters(section: str) -> list[_Flag]:
    def many(usage: str, meaning: str) -> _Flag:
        return _flag(usage, meaning, dest=f"{section}.{usage.split()[0][2:]}s", action="append")

    players = ["any", "human", "agent"]
    return [
        many("--version V", "Use only recordings of this recorder version, such as 10.x or 6.13"),
        many("--player ALIAS", "Use only this player's recordings"),
        many("--event KIND:NAME", "Use only play with this event, such as mine_block:*_ore"),
        _flag("--played-by", "Use only play by people or by programs", dest=f"{section}.played_by", choices=players),
    ]


_EITHER_WAY = argparse.BooleanOptionalAction
_SIZE = [
    _flag(
        "--preset NAME",
        "The model's size: tiny, small, grid, base or paper. A tokenizer can also be auto, and a policy smolvlm",
    ),
    _flag("--steps N", "Train for this many optimizer steps"),
    _flag("--release ID|PATH", "Learn from this release, and not from the latest or from the workspace's trunks"),
]
_POLICY = _flag("--policy ID|PATH", "Use this policy instead of the current one")
_INSPECTED = _flag("--release ID", "Take the samples of this release or pack, and not those of the latest release")
_PYTHON = _flag("--python PATH", "The Python interpreter in which MineRL or MineStudio is installed")
_SUITES = (
    f"crafter, crafter-long, luanti, atomic, programmatic, creative, {', '.join(OTHER_EVALUATIONS)}, or a suite's file"
)

# A flag whose `dest` has a dot stands for the setting of that name.
GROUPS: dict[str, list[_Flag]] = {
    "settings": [
        _flag("--config FILE.toml", "Apply the settings in this file"),
        _flag("--set SECTION.KEY=VALUE", "Apply one setting. You can give this again", action="append", default=[]),
    ],
    "runner": [
        _flag("--runner", "Where Beam runs (default: local)", choices=["local", "dask", "dataflow"], default="local"),
        _flag("--workers N", "Use this many processes (default: one a core), or on Dataflow at most so many machines"),
        _flag("--scheduler ADDRESS", "The address of the Dask cluster, as tcp://HOST:8786"),
        _flag("--project PROJECT", "The Google Cloud project in which Dataflow runs"),
        _flag("--region REGION", "The region in which Dataflow runs, such as us-central1"),
        _flag("--bucket BUCKET", "The bucket for Dataflow's temporary files"),
        _flag("--image IMAGE", "The container of Dataflow's workers (default: Beam's, with this code added)"),
        _flag("--gpu KIND", "Give each Dataflow worker of `tokenize` a GPU, such as nvidia-l4"),
        _flag("--dry-run", "Show the Dataflow jobs without submitting them"),
    ],
    "sources": [
        _flag("sources SOURCE", "A folder, bucket prefix, video or index, or a name such as vpt:10.x", nargs="*"),
        _flag("--limit N", "Take the first N recordings, in the order of their paths"),
        _flag("--sample N", "Take N recordings, spread over all players and sessions"),
        _flag("--version V", "Take only this recorder version, such as 10.x or 6.13", dest="versions", action="append"),
        _flag("--player ALIAS", "Take only this player's recordings", dest="players", action="append"),
        _flag("--remove SOURCE", "Take a source out of the corpus, but keep its trunks", action="append", default=[]),
        _flag("--retry-quarantined", "Also retry recordings that were quarantined as damaged or missing"),
        _flag("--recut", "Download and cut again the recordings that an older omnijarvis has cut"),
    ],
    "recipe": [_flag("--recipe", "Apply the recommended settings, which cut play into quests", choices=["quests"])],
    "llm": [
        _flag("--llm-model NAME", "The LLM that writes the texts, or `rules` for none", dest="llm.model"),
        _flag("--llm-base-url URL", "The address of an OpenAI-compatible server", dest="llm.base_url"),
        _flag("--budget-usd X", "Stop before a run costs more dollars than this", dest="llm.budget_usd", type=float),
        _flag("--batch", "Use the Batch API, at half the price", dest="llm.batch", action=_EITHER_WAY),
        _flag("--run-id ID", "Share one budget among all commands that are given this id"),
    ],
    "tokenizer": [_flag("--tokenizer ID|PATH", "Use this tokenizer from now on, and import it if it is elsewhere")],
    "qa": [
        _flag("--pairs N", "Write this many pairs of question and answer, or none with 0", dest="qa.pairs", type=int),
        _flag("--pages PATH", "Have the LLM write questions from these pages", dest="qa.pages", action="append"),
    ],
    "corpus": _filters("corpus"),
    "shards": [_flag("--compact", "Mix the shards that corpus.sharding=append has added into the others")],
    "train": [
        _flag("model", "The model to train", choices=["tokenizer", "policy"]),
        *_SIZE,
        _flag("--if-missing", "Train a tokenizer only if the workspace has none"),
        _flag("--start-from ID|PATH", "Start a policy from the weights of this one"),
    ],
    "tokenizer's training data": _filters("tokenizer"),
    "play": [
        _flag("instruction INSTRUCTION", "What the policy is to do, in plain words", nargs="?"),
        _flag("--like VIDEO", "Follow this video's behaviour tokens instead of an instruction"),
        _flag("--env", "The game to play (default: crafter)", choices=WORLDS, default="crafter"),
        _PYTHON,
        _POLICY,
        _flag("--seed N", "The seed for the world and for the agent's choices", type=natural, default=10**9),
        _flag("--steps N", "Stop after this many steps (default: 300 in Crafter, or else 3000)"),
        _flag("--until KIND:NAME", "End as a success when this counter rises, such as mine_block:stone"),
        _flag("--stop-when-done", "End when the policy says that it is done", dest="play.stop_when_done",
              action=_EITHER_WAY),
        _flag("--think-every N", "Have a new thought after this many steps", dest="play.think_every"),
    ],
    "ask": [_flag("question QUESTION", "What to ask"), _flag("--image FILE", "A picture to ask about"), _POLICY],
    "eval": [
        _flag("suite SUITE", f"One of {_SUITES}"),
        _flag("--workers N", "Use this many processes to play, or to load data"),
        _flag("--tokenizer ID|PATH", "Score only this tokenizer in `eval tokenizer`"),
    ],
    "evaluations that train": [*_SIZE, _flag("--sizes PRESET", "Compare policies of these presets", nargs="+")],
    "eval cuts, controller and self-play": [
        _flag("--on SUITE", "The suite that the agents play (default: crafter-long)"),
        _flag("--seeds N", "In `eval cuts`, train this many policies on each cut (default: 2)"),
    ],
    "played suites": [
        _flag("--env", "The game to play (default: the suite's)", choices=WORLDS),
        _PYTHON,
        _POLICY,
        _flag("--episodes N", "Play this many episodes of each task"),
        _flag("--baselines", "Also play at random, and with other tasks' instructions", action=_EITHER_WAY),
    ],
    "Fréchet Sequence Distance (FSD)": [
        _flag("--videos PATH", "The videos that `eval fsd` measures"),
        _flag("--reference PATH", "The videos that `eval fsd` and `eval creative` measure against"),
        _flag("--mineclip FILE", "Embed clips with MineCLIP, whose weights are in this attn.pth"),
        _flag("--encoder NAME|PATH", "Embed clips with this DINOv2 model (default: facebook/dinov2-small)"),
        _flag("--clip-length N", "Cut videos into clips of this many frames (default: 128)"),
    ],
    "eval qa": [
        _flag("--judge-model NAME", "Have this LLM also mark each answer from 1 to 10"),
        _flag("--judge-base-url URL", "The address of the judge's server (default: that of --llm-model)"),
        _flag("--judge-key-env NAME", "The environment variable with the judge's key, if that is another"),
    ],
    "demo": [
        _flag("--agent", "Record enough play to train an agent, and train it"),
        _flag("--for", "The suite that the agent is for (default: crafter)", dest="for_suite",
              choices=["crafter", "crafter-long", "luanti"]),
        _flag("--episodes N", "Record this many episodes (default: 48, or for an agent 600 to 4,000)"),
    ],
    "prune": [
        _flag("--keep N", "Keep this many of the latest releases (default: 3)", default=3),
        _flag("--also", "Include all policies but the current one, other models' episodes, or unfinished training",
              choices=["policies", "episodes", "checkpoints"], action="append", default=[]),
        _flag("--yes", "Delete the files instead of only listing them"),
    ],
    "show": [
        _flag("recording RECORDING", "The recording's id, as `status` lists it"),
        _flag("--frames FILE.npy", "Write its stored frames to this file, as one uint8 RGB array"),
    ],
    "import": [
        _flag("file FILE", "A JSONL, CSV or Parquet file with recording, first_tick, last_tick, kind and text"),
        _flag("--source NAME", "Whom to credit for these texts. By default that is the file's name", dest="credit"),
        _flag("--remove", "Take this source's annotations out again", dest="remove_credited", action="store_true"),
    ],
    "export": [
        _flag("format", "`chat` is for TRL, `sharegpt` for LLaMA-Factory, and `lerobot` for LeRobot", choices=FORMATS),
        _flag("--out FOLDER", "The folder or bucket prefix to write into", required=True),
        _flag("--actions", "How the assistant acts in a conversation: by behaviour tokens (default), or by spelling "
              "its keys and mouse moves", choices=["tokens", "text"]),
    ],
    "query": [
        _flag("sql SQL", "One SELECT on the tables samples, steps, events, actions, questions and trunks"),
        _flag("--csv", "Print the rows as CSV"),
    ],
    "fetch": [
        _flag("--where SQL", "Take the quests with a sample that meets this condition (default: all)", default="true"),
        _flag("--yes", "Download the videos instead of only telling their size and cost"),
    ],
    "browse": [
        _flag("--port N", "Listen on this port, or with 0 on a free one (default: 8765)", type=port, default=8765),
        _INSPECTED,
    ],
    "exclude": [
        _flag("names KEY", "A sample's key, a quest's id, a recording or a player", nargs="*"),
        _flag("--where SQL", "Exclude each sample that meets this condition", default=""),
        _flag("--reason TEXT", "Why it is excluded. With --undo, bring back what has this reason", default=""),
        _flag("--undo", "Bring it back"),
        _INSPECTED,
    ],
    "edit": [
        _flag("key KEY", "The sample's key"),
        _flag("kind KIND", "instruction, memory, caption, thought, or a field of your own"),
        _flag("text TEXT", "The new text", nargs="?"),
        _flag("--step N", "The step whose text it is, counted from 0", type=natural),
        _flag("--undo", "Take the edit back"),
        _INSPECTED,
    ],
    "diff": [
        _flag("before BEFORE", "A release's id or path (default: the one before the latest)", nargs="?"),
        _flag("after AFTER", "The release to compare it with (default: the latest)", nargs="?"),
    ],
    "prompts": [_flag("folder FOLDER", "Where to put the copies. Files that are there already stay as they are")],
}  # fmt: skip
_EXCLUSIVE = ("--limit", "--sample", "--mineclip", "--encoder")


def add_flags(command: argparse.ArgumentParser, title: str) -> None:
    group = command.add_argument_group(title)
    rivals = group.add_mutually_exclusive_group() if any(flag[0] in _EXCLUSIVE for flag in GROUPS[title]) else group
    for name, meaning, options in GROUPS[title]:
        (rivals if name in _EXCLUSIVE else group).add_argument(name, help=meaning, **options)
