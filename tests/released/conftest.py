import json
import tarfile
from pathlib import Path

import pytest

from omnijarvis.schemas.checksums import KEY, with_checksum
from tests.llm_server import LlmServer
from tests.released.scene import made_up_model, minute_models

HERE = Path(__file__).parent
VERSIONS = sorted(path.name.removesuffix(".tar.xz") for path in HERE.glob("*.tar.xz"))


# The oldest is the likeliest to break, so it alone is among the quick tests.
@pytest.fixture(params=[VERSIONS[0], *(pytest.param(later, marks=pytest.mark.services) for later in VERSIONS[1:])])
def version(request):
    return request.param


@pytest.fixture
def promised(version):
    """The public surface of a released version."""
    return json.loads((HERE / f"{version}.json").read_bytes())


@pytest.fixture
def expected(version, tmp_path, monkeypatch):
    """Unpacks what a released version stored into the working directory, and gives what that version saw in it."""
    with tarfile.open(HERE / f"{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    with minute_models():
        yield json.loads(Path("expected.json").read_bytes())


@pytest.fixture
def server(expected):
    """It takes the place of the one that the unpacked workspaces remember."""
    with LlmServer() as server:
        server.respond = made_up_model
        old = json.loads(Path("workspace/workspace.json").read_bytes())["settings"]["llm"]["base_url"]
        for path in (*Path().glob("*/workspace.json"), *Path().glob("*/llm/batches/*")):
            moved = path.read_bytes().replace(old.encode(), server.url.encode())
            path.write_bytes(with_checksum(moved) if KEY.encode() in moved else moved)
        yield server
