"""What the tests of the forms of data share."""

from omnijarvis.api import read_trunks
from tests.conftest import QUICK, omnijarvis
from tests.made_up import number_on


def ingest(workspace, *words):
    return omnijarvis("ingest", *words, "-w", workspace, *QUICK, "--workers=1")


def release_of(workspace, built, *words):
    """Run to a release, with a tokenizer that is trained already."""
    tokenizer = omnijarvis("status", "-w", built)["release"]
    return omnijarvis("run", *words, "-w", workspace, *QUICK, "--workers=1", "--tokenizer", tokenizer)["release"]


def actions_of(workspace, recording):
    """Return the buttons and the camera of each kept tick."""
    trunks = omnijarvis("show", recording, "-w", workspace)["trunks"]
    return {
        tick: (action["buttons"], action["camera"])
        for trunk in trunks
        for tick, action in zip(trunk["ticks"], trunk["actions"], strict=True)
    }


def numbers_shown(workspace, recording):
    """Return the number that is drawn on the frame of each kept tick."""
    trunks = read_trunks(workspace, recording)
    return {
        tick: number_on(frame) for trunk in trunks for tick, frame in zip(trunk["ticks"], trunk["frames"], strict=True)
    }


def move(path, folder):
    folder.mkdir(parents=True, exist_ok=True)
    return path.rename(folder / path.name)
