"""What is asked, what becomes of the replies, and that nothing is paid for twice."""

import base64
import io
import json
import os
import shutil
import signal

import numpy as np
import pytest
from PIL import Image

from omnijarvis.llm.prompts import BUILT_IN
from tests.conftest import attempt, omnijarvis, samples_of, start, wait_for
from tests.llm.conftest import COST, KEY, MEMORIES, REQUESTS, TEXTS, WINDOWS
from tests.llm_server import completion, is_memory, is_repair, record_in, true_texts, truthful
from tests.made_up import chopping, number_on, write_recording


def published(result):
    return [sample["json"] for sample in samples_of(result["release"])]


def test_a_window_takes_two_requests_at_most_and_its_texts_name_their_writer(annotate, server, workspace):
    result = annotate(command="run")
    stage = result["stages"]["annotate"]
    assert stage["done"] == 6
    assert stage["llm_requests"] == REQUESTS
    assert len(server.requests) == REQUESTS
    assert stage["cost_usd"] == pytest.approx(REQUESTS * COST)
    assert stage["texts"]["accepted"] == TEXTS
    for sample in published(result):
        assert sample["instruction"] == "Look for wood."
        assert sample["memory"] == "I have mined five stone."
        assert {*sample["writers"].values(), *(step["writer"] for step in sample["steps"])} == {"gpt-6-luna"}
    for body in (body for body in server.requests if not is_memory(body)):
        form = body["response_format"]["json_schema"]
        steps, count = form["schema"]["properties"]["steps"], record_in(body).count("\nActions:")
        assert form["strict"] is True
        assert steps["minItems"] == count
        assert steps["maxItems"] == count
        assert body["reasoning_effort"] == "none"
        assert body["max_completion_tokens"] == 1500
        assert "max_tokens" not in body
    assert len({record_in(body).splitlines()[0] for body in server.requests if not is_memory(body)}) > 4
    assert server.keys == {f"Bearer {KEY}"}
    assert not [path for path in workspace.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert "| `gpt-6-luna` | model-labelled | 96 |" in (workspace / result["release"] / "README.md").read_text()


def test_a_memory_request_holds_nothing_of_its_window_or_later(annotate, server):
    annotate()
    # Logs fall on ticks 20, 40 and 60, and windows begin on ticks 0, 32 and 64.
    assert sorted(record_in(body) for body in server.requests if is_memory(body) and "birch" not in record_in(body))[
        :3
    ] == [
        "Done so far: mined stone x5\nInventory: empty",
        "Done so far: mined stone x5; mined oak log x1\nInventory: oak log x1",
        "Done so far: mined stone x5; mined oak log x3\nInventory: oak log x3",
    ]


def test_nothing_is_asked_twice(annotate, server, workspace, source, monkeypatch):
    annotate()
    monkeypatch.delenv("OPENAI_API_KEY")
    assert omnijarvis("annotate", "-w", workspace)["reused"] == 6
    # As after a fix to the parser.
    shutil.rmtree(workspace / "texts")
    assert annotate(max_tokens=900)["done"] == 6
    assert annotate("--llm-base-url", f"{server.url}/moved", on_fault="drop")["done"] == 6
    assert annotate("--set", "tokenizer.steps=4", command="run")["stages"]["annotate"]["llm_requests"] == 0
    write_recording(source, "extra", chopping(30, "acacia"))
    assert annotate(source, command="run")["stages"]["annotate"]["llm_requests"] == 1
    assert len(server.requests) == len(set(server.answered)) == REQUESTS + 1


def test_editing_one_prompt_repeats_only_its_requests(annotate, server, tmp_path):
    annotate()
    text = (BUILT_IN / "memory.md").read_text()
    (tmp_path / "memory.md").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert annotate(prompts=tmp_path)["llm_requests"] == 0
    (tmp_path / "memory.md").write_text(text.replace("milestones", "$5 {milestones}"))
    assert annotate()["llm_requests"] == MEMORIES
    assert all("$5 {milestones}" in body["messages"][0]["content"] for body in server.requests[REQUESTS:])
    (tmp_path / "memory.md").write_text("Sum up $events")
    assert "memory.md uses $events" in annotate(status=2)["error"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.services
def test_a_run_that_is_cut_short_keeps_its_replies(annotate, server, workspace, model, blow):
    server.latency = 0.2
    run = start("annotate", "-w", workspace, *model, "--set", "llm.concurrency=2")
    wait_for(lambda: len(server.requests) >= 8)
    os.killpg(run.pid, blow)
    run.communicate()
    server.latency = 0
    assert 0 < annotate()["llm_requests"] <= REQUESTS - 6
    # Ctrl-C waits for what is in flight. A kill can lose only that.
    assert len(server.requests) - REQUESTS <= (2 if blow == signal.SIGKILL else 0)


def lying(*, repents):
    def respond(body):
        texts = true_texts(body)
        if "birch" in record_in(body) and not is_memory(body) and not (repents and is_repair(body)):
            texts["instruction"] = "Craft four birch logs."
        if is_repair(body):
            texts["steps"] = [step | {"caption": "Changed."} for step in texts["steps"]]
        return completion(json.dumps(texts))

    return respond


def test_a_false_text_gets_one_repair_that_names_the_fault(annotate, server):
    server.respond = lying(repents=True)
    result = annotate(command="run")
    repairs = [body["messages"][-1]["content"] for body in server.requests if is_repair(body)]
    assert len(repairs) == 6
    assert all('the instruction: it gives "four birch logs" as crafted' in repair for repair in repairs)
    stage = result["stages"]["annotate"]
    assert stage["texts"] == {"accepted": TEXTS - 6, "repaired": 6, "failed": 0, "dropped_windows": 0}
    assert stage["faults"] == {"event": 6}
    assert {(s["instruction"], s["steps"][0]["caption"]) for s in published(result)} == {
        ("Look for wood.", "No menu is open.")
    }


def test_a_text_that_stays_false_is_replaced_or_costs_its_window(annotate, server):
    server.respond = lying(repents=False)
    samples = published(annotate(command="run"))
    replaced = [sample for sample in samples if sample["writers"]["instruction"] == "rules"]
    assert len(samples) == WINDOWS
    assert len(replaced) == 6
    assert not [sample for sample in samples if "four birch" in sample["instruction"]]
    assert {step["writer"] for sample in replaced for step in sample["steps"]} == {"gpt-6-luna"}

    result = annotate(command="run", on_fault="drop")
    assert len(published(result)) == WINDOWS - 6
    assert result["stages"]["annotate"]["texts"]["dropped_windows"] == 6
    assert len(server.requests) == REQUESTS + 6


def as_json(body):
    return json.dumps(true_texts(body))


@pytest.mark.parametrize(
    "reply",
    [
        lambda body: completion(f"```json\n{as_json(body)}\n```"),
        lambda body: completion(f"Sure {{friend}}! Here it is: {as_json(body)} Anything else?"),
        lambda body: completion(f'<think>{{"memory": 1, "instruction": 2}}</think>{as_json(body)}'),
        lambda body: completion([{"type": "text", "text": as_json(body)}]),
        lambda body: completion(as_json(body).replace("wood.", "wood \ud83d.")),
    ],
)
def test_json_is_found_however_it_is_wrapped(annotate, server, reply):
    server.respond = reply
    assert annotate()["texts"]["accepted"] == TEXTS
    assert len(server.requests) == REQUESTS


@pytest.mark.parametrize(
    ("fault", "reply"),
    [
        ("refused", lambda body: completion(None, refusal="I cannot help with that.")),
        ("malformed", lambda body: completion("Here are some nice texts.")),
        ("malformed", lambda body: completion(json.dumps({"instruction": "Look around.", "steps": [{}] * 5}))),
        (
            "form",
            lambda body: completion(
                as_json(body).replace('"No menu is open."', "null").replace("I have mined five stone.", " ")
            ),
        ),
    ],
)
def test_an_unusable_reply_is_repaired_and_counted(annotate, server, fault, reply):
    server.respond = lambda body: truthful(body) if is_repair(body) else reply(body)
    result = annotate()
    assert list(result["faults"]) == [fault]
    assert result["texts"]["failed"] == 0
    assert len(server.requests) == 2 * REQUESTS


def test_a_model_that_never_complies_is_not_replaced_quietly(server, workspace, model):
    server.respond = lambda body: completion("No.")
    outcome = attempt("annotate", "-w", workspace, *model)
    assert f"warning: {TEXTS} of the model's {TEXTS} texts failed" in outcome.err
    assert f"{TEXTS} failed and are rule-based" in outcome.out


def test_a_cut_off_reply_is_repaired_and_asked_for_again_only_with_a_higher_limit(annotate, server, workspace):
    def respond(body):
        cut_off = "birch" in record_in(body) and not is_memory(body) and body["max_completion_tokens"] <= 50
        return completion("{", finish="length") if cut_off else truthful(body)

    server.respond = respond
    result = annotate(max_tokens=50)
    # The two birch recordings have 6 instructions, 10 captions and 10 thoughts.
    assert result["faults"] == {"cut_off": 26}
    assert result["texts"]["failed"] == 26
    assert sum(map(is_repair, server.requests)) == 6
    shutil.rmtree(workspace / "texts")
    assert annotate()["llm_requests"] == 0
    assert annotate(max_tokens=500)["texts"]["accepted"] == TEXTS


def test_with_vision_each_step_comes_with_its_observation(annotate, server):
    annotate(vision="true")
    seen = set()
    for body in server.requests:
        content = body["messages"][-1]["content"]
        assert isinstance(content, str) == is_memory(body)
        if not is_memory(body):
            urls = [part["image_url"]["url"] for part in content if part["type"] == "image_url"]
            jpegs = [io.BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))) for url in urls]
            seen.add(tuple(number_on(np.array(Image.open(jpeg))) for jpeg in jpegs))
    assert seen == {(0, 16), (32, 48), (64,)}


@pytest.mark.parametrize("cut", ["windows", "goals"])
def test_another_frame_size_repeats_no_request(annotate, server, cut):
    annotate(f"--set=corpus.cut={cut}", command="run", vision="true")
    sent = len(server.requests)
    assert annotate("--set=ingest.frame_size=64", command="plan")["llm_requests"] == 0
    assert annotate("--set=ingest.frame_size=64", command="run")["stages"]["ingest"]["done"] == 6
    assert len(server.requests) == sent
