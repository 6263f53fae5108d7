"""A model writes a quest's texts, and a policy learns from them."""

import json
from collections import defaultdict

import pytest

from tests.conftest import attempt, omnijarvis, samples_of
from tests.llm.conftest import model, server  # noqa: F401
from tests.llm_server import completion, record_in, truthful
from tests.quests.conftest import latest, miner, quest_for, windows_of


def asked_for(body):
    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    return "+".join(
        [*(name for name in fields if name != "steps"), *fields.get("steps", {}).get("items", {}).get("properties", ())]
    )


def retelling(body):
    """This model says what it is told."""
    told = [line.partition(": ") for line in record_in(body).splitlines()]

    def values(label):
        return [value for name, _, value in told if name.startswith(label)]

    replies = {
        "instruction": lambda: {"instruction": f"Kindly {values('Goal')[0]}."},
        "memory": lambda: {"memory": "".join(values("Progress")) or "I have been busy."},
        "thought": lambda: {"steps": [{"thought": f"{known} Onward."} for known in values("Knows")]},
        "caption": lambda: {"steps": [{"caption": facts} for facts in values("Step")]},
    }
    return completion(json.dumps(replies[asked_for(body)]())) if asked_for(body) in replies else truthful(body)


def test_a_model_is_asked_once_about_each_trunk_and_a_later_recording_repeats_no_request(quests, server, model, source):  # noqa: F811
    server.respond, flags = retelling, ("-w", quests, *model, "--pairs=0", "--workers=1")
    planned = omnijarvis("plan", *flags)["llm_requests"]
    stopped = attempt("run", *flags, "--budget-usd=0.004")
    assert stopped.status == 3
    omnijarvis("run", *flags, "--budget-usd=1", "--batch")
    first = [
        body for body in server.requests if len(body["messages"]) <= 6 and "faults" not in str(body["messages"][-1])
    ]
    assert server.batches
    assert len(first) == planned

    parts = quest_for(release := latest(quests), "iron_pickaxe")
    assert {part["instruction"] for part in parts} == {"Kindly craft an iron pickaxe."}
    assert {step["writer"] for part in parts for step in part["steps"]} == {"gpt-6-luna"}
    assert any("2 of 3 iron ore" in part["memory"] and part["writers"]["memory"] != "rules" for part in parts)
    inner = [step["thought"] for part in quest_for(release, "wooden_pickaxe") for step in part["steps"]]
    assert [step["thought"] for part in parts for step in part["steps"]][: len(inner)] == inner
    trunks = {
        (own["json"]["recording"], step["first_tick"]) for own in windows_of(release) for step in own["json"]["steps"]
    }
    assert sum(record_in(body).count("Step ") for body in first if asked_for(body) == "caption") <= len(trunks)

    end = len((player := miner()).states)
    player.mine("diamond_ore", 3).craft("diamond_pickaxe", diamond=3, stick=2).write(source, "kiwi", end)
    before = len(server.requests)
    omnijarvis("run", source, *flags)
    assert 0 < len(server.requests) - before < before / 2
    assert len(set(server.answered)) == len(server.answered)


def test_an_own_field_is_asked_for_once_a_trunk_and_a_quest_keeps_one_instruction(quests, server, model, tmp_path):  # noqa: F811
    def respond(body):
        steps = [{"hazard": "none"}] * record_in(body).count("\nActions:")
        return completion(json.dumps({"steps": steps})) if asked_for(body) == "hazard" else retelling(body)

    server.respond = respond
    (tmp_path / "hazard.md").write_text("Name any danger.")
    row = {"recording": "zebra", "first_tick": 0, "last_tick": 699, "kind": "instruction", "text": "Get a pickaxe."}
    (tmp_path / "notes.jsonl").write_text(json.dumps(row))
    omnijarvis("import", tmp_path / "notes.jsonl", "-w", quests, '--set=corpus.step_fields=["hazard"]')
    omnijarvis("run", "-w", quests, *model, "--pairs=0", "--workers=1", f"--set=llm.prompts={tmp_path}")

    samples = [sample["json"] for sample in windows_of(latest(quests))]
    trunks = {(sample["recording"], step["first_tick"]) for sample in samples for step in sample["steps"]}
    asked = sum(record_in(body).count("\nActions:") for body in server.requests if asked_for(body) == "hazard")
    assert asked <= len(trunks) < sum(len(sample["steps"]) for sample in samples)
    assert all([text["text"] for text in own["other_texts"]] == ["none"] * len(own["steps"]) for own in samples)
    assert all(own["quest"]["parts"] == 1 for own in samples if own["instruction"] == row["text"])


@pytest.mark.services
def test_the_policy_learns_to_say_that_it_is_done_and_play_stops_on_that(quests, trained, monkeypatch):
    from omnijarvis.training.policy.generation import Sampler

    omnijarvis("run", "-w", quests, "--set=corpus.validation_share=0", "--workers=1")
    result = omnijarvis("train", "policy", "-w", quests, "--steps=60", "--set=policy.qa_weight=0")
    # A guess among all tokens would lose about 6 nats.
    assert result["loss_done"] < 1.5
    play = ("play", "Make a wooden pickaxe.", "-w", quests, "--think-every=20")
    plans = omnijarvis(*play, "--steps=21")["plans"]
    assert [type(plan["done"]) for plan in plans] == [bool, bool]

    answers = iter([False, True])
    monkeypatch.setattr(Sampler, "done", lambda _: next(answers))
    stopped = omnijarvis(*play, "--stop-when-done")
    assert ([plan["done"] for plan in stopped["plans"]], stopped["steps"]) == ([False, True], 20 + 128)
    assert "cannot say that it is done" in attempt("play", "Dig.", "-w", trained, "--stop-when-done").err


def test_the_subset_play_has_a_trunk_of_nested_quests_once_with_the_shortest_ones_texts(quests):
    release = omnijarvis("run", "-w", quests, "--set=corpus.frames=true", "--workers=1")["release"]
    holders = defaultdict(list)
    for sample in (sample["json"] for sample in samples_of(release)):
        for step in sample["steps"]:
            holders[sample["recording"], step["first_tick"]].append(sample)
    trunks = [sample["json"] for sample in samples_of(release, "play")]
    assert sorted((trunk["recording"], trunk["ticks"][0]) for trunk in trunks) == sorted(holders)
    shared = [trunk for trunk in trunks if len(holders[trunk["recording"], trunk["ticks"][0]]) > 1]
    assert len(shared) > 5
    for trunk in shared:
        parts = {own["quest"]["id"]: own["quest"]["parts"] for own in holders[trunk["recording"], trunk["ticks"][0]]}
        assert parts[trunk["quest"]] == min(count for id_, count in parts.items() if id_)
