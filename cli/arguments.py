"""Define the commands. This imports nothing heavy, so that `--help` is instant."""

import argparse
from importlib import metadata
from typing import NoReturn

from ..pipelines.table import STAGE_COMMANDS
from ..schemas.errors import UsageError
from .flags import add_flags

# These read a release, so they need no workspace if they are given its location.
ON_RELEASES = ("export", "query", "diff")
_BEAM = ("settings", "runner")
_SUITE_GROUPS = (
    "evaluations that train",
    "played suites",
    "eval cuts, controller and self-play",
    "Fréchet Sequence Distance (FSD)",
    "eval qa",
)
# Each command's summary, and its groups of flags.
_COMMANDS = {
    "demo": ("build a corpus from scripted Crafter play, with no key or download", "demo", *_BEAM),
    "run": ("run every stage in turn", "sources", "recipe", "llm", "qa", "tokenizer", "shards", *_BEAM),
    "plan": ("tell what a run would do and cost", "sources", "recipe", "llm", "qa", *_BEAM),
    **{name: (stage.help, *stage.flags, *_BEAM) for name, stage in STAGE_COMMANDS.items()},
    "fetch": ("download the videos of some of the play that waits for them", "fetch", "llm", *_BEAM),
    "export": ("convert a release for another trainer", "export", "runner"),
    "query": ("run SQL on a release's tables", "query"),
    "browse": ("search, watch and curate the corpus in a web browser", "browse"),
    "exclude": ("keep play out of later releases, or bring it back", "exclude"),
    "edit": ("correct one text by hand", "edit"),
    "diff": ("tell what has changed between two releases, and why", "diff"),
    "train": ("train a tokenizer or a policy", "train", "tokenizer's training data", *_BEAM),
    "play": ("let the policy follow an instruction", "play", "settings"),
    "eval": ("score a model on a suite", "eval", *_SUITE_GROUPS, "llm", "settings"),
    "ask": ("let the policy answer a question", "ask", "settings"),
    "prune": ("list old releases and stale outputs, or delete them", "prune"),
    "status": ("tell what a workspace holds",),
    "show": ("tell what was read from one recording", "show"),
    "import": ("import annotations that were made elsewhere", "import", "settings"),
    "prompts": ("copy the built-in prompts into a folder, to edit them and set llm.prompts", "prompts"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse(argv: list[str]) -> argparse.Namespace:
    split = argv.index("--") if "--" in argv else len(argv)
    arguments = parser().parse_args(argv[:split])
    arguments.beam_args = tuple(argv[split + 1 :])
    if arguments.command == "diff" and not arguments.workspace:
        arguments.release = arguments.after
    if arguments.command in ON_RELEASES and not (arguments.workspace or arguments.release):
        paths = "the paths of two releases" if arguments.command == "diff" else "--release PATH"
        raise UsageError(f"give -w WORKSPACE or {paths} (see `omnijarvis {arguments.command} --help`)")
    if arguments.command in ("train", "eval"):
        # These two stand for settings of whichever model is trained.
        section = getattr(arguments, "model", "policy")
        vars(arguments).update({f"{section}.preset": arguments.preset, f"{section}.steps": arguments.steps})
    return arguments


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="omnijarvis",
        description="Turn Minecraft gameplay recordings into a corpus for vision-language-action models.",
        epilog="Try `omnijarvis demo`. Exit status: 0 done, 1 failed, 2 wrong usage, 3 stopped by budget or quota.",
        allow_abbrev=False,
    )
    root.set_defaults(recipe=None, config=None, set=[])
    root.set_defaults(tokenizer=None, run_id=None, dry_run=False, compact=False, release=None, csv=False)
    root.add_argument("--version", action="version", version=f"omnijarvis {metadata.version('omnijarvis')}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, *groups) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if name != "prompts":
            _add_workspace_flag(command, name)
        command.add_argument("--json", action="store_true", help="Print the result as one JSON object")
        for group in groups:
            add_flags(command, group)
        if name == "train":
            command.epilog = "Here --workers counts the loader's processes. `torchrun` starts several that train."
        elif name == "export":
            command.epilog = "What follows `--` goes to Beam."
        elif "runner" in groups:
            command.epilog = "The workspace remembers sources and settings. What follows `--` goes to Beam."
    return root


def _add_workspace_flag(command: argparse.ArgumentParser, name: str) -> None:
    default, meaning = "omnijarvis-demo" if name == "demo" else None, "The folder or bucket prefix for all output"
    if name in ON_RELEASES:
        command.add_argument("-w", "--workspace", metavar="W", help="The workspace whose releases are meant")
        if name != "diff":
            command.add_argument("--release", metavar="ID|PATH", help="Take this release, and not the latest")
        return
    place = command.add_mutually_exclusive_group(required=not default)
    place.add_argument("-w", "--workspace", metavar="W", default=default, help=meaning)
    if name == "validate":
        place.add_argument("--release", metavar="PATH", help="Check this release by itself, without a workspace")
