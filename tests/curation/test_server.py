"""The browser's server, without a browser. tests/services/test_browse.py has one."""

import re
import socket

import pytest

from omnijarvis.cli.browser.corpus import CurrentCorpus
from omnijarvis.cli.browser.server import create_app
from omnijarvis.workspace.stores import open_store
from tests.conftest import attempt, omnijarvis
from tests.curation.helpers import key_at, lines_of
from tests.made_up import vpt_name


def client_of(workspace):
    return create_app(CurrentCorpus(open_store(workspace), None)).test_client()


@pytest.fixture(scope="module")
def client(built):
    return client_of(built)


@pytest.mark.parametrize(
    ("fields", "found"),
    [
        ({}, 18),
        ({"text": "mine_block:BIRCH_log"}, 4),
        ({"text": "craft_item:birch_log"}, 0),
        ({"text": "birch 000000000004"}, 3),
        ({"text": "' OR 1=1 --"}, 0),
        ({"event": "mine_block:oak_log"}, 4),
        ({"player": "cheeky-cornflower-setter", "sql": "first_tick = 64"}, 6),
        ({"player": "nobody"}, 0),
        ({"score": "still_share", "least": "0.5"}, 18),
        ({"score": "still_share", "most": "0"}, 0),
    ],
)
def test_a_search_finds_so_many_samples(client, fields, found):
    assert re.search(r'id="found">(\d+) sample', client.get("/", query_string=fields).text)[1] == str(found)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?sql=tics>1", 400, "ticks"),
        ("/?sql=true);DROP TABLE words;--", 400, "Parser Error"),
        ("/?sql=key IN (FROM read_csv('workspace.json'))", 400, "disabled"),
        ("/?score=1 OR true&least=0", 400, "the scores are"),
        ("/?least=0.5", 400, "choose the score"),
        ("/?page=0", 400, "page"),
        ("/questions?page=x", 400, "page"),
        ("/samples/none", 404, "has no sample none"),
        ("/quests/none", 404, "has no quest"),
        ("/codes/9-9", 404, "No trunk"),
        ("/static/base.html", 404, "not found"),
    ],
)
def test_a_wrong_address_gets_its_cause(client, path, status, cause):
    response = client.get(path)
    assert response.status_code == status
    assert cause in response.text


def test_only_its_own_pages_may_read_or_write(workspace):
    client, key = client_of(workspace), key_at(workspace, vpt_name(0), 0)
    form = {"release": omnijarvis("pack", "-w", workspace)["pack"], "reason": "", "extent": "recording"}

    def post(**headers):
        return client.post(f"/samples/{key}/exclude", data=form, headers=headers).status_code

    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert post(Host="rebound.example", Origin="http://rebound.example") == 400
    assert [post(Origin=origin) for origin in ("http://other.example", "http://localhost:9", "null")] == [403] * 3
    assert post() == 403
    assert not (workspace / "curation").exists()
    assert post(Origin="http://localhost") == 303
    assert lines_of(workspace, "exclusions") == [{"recording": vpt_name(0), "format": 1}]
    form["release"] = "an older one"
    assert post(Origin="http://localhost") == 409


def test_a_sample_is_shown_without_the_trunks_that_have_gone(workspace):
    key = key_at(workspace, vpt_name(0), 0)
    assert client_of(workspace).get(f"/samples/{key}").text.count("<video") == 2
    for file in workspace.glob("trunks/*"):
        file.unlink()
    page = client_of(workspace).get(f"/samples/{key}").text
    assert page.count("<video") == 0
    assert page.count("<img") == 2


def test_a_port_that_is_taken_is_named(built):
    with socket.create_server(("127.0.0.1", 0)) as other:
        outcome = attempt("browse", "-w", built, "--port", port := other.getsockname()[1])
    assert outcome.status == 1
    assert f"cannot listen on port {port}" in outcome.err
