"""What TensorBoard's own reader finds."""

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.training.test_loop import Noisy, points, stop_at


def events_in(folder):
    return EventAccumulator(str(folder)).Reload()


def test_both_models_show_their_figures_and_the_policy_its_thoughts(trained):
    (tokenizer,), (policy,) = (
        map(events_in, trained.glob(f"training/*/{name}-tiny")) for name in ("tokenizer", "policy")
    )
    common = {"train/loss", "train/learning_rate", "speed/frames_or_tokens_a_second", "validation/codes_in_use"}
    assert set(tokenizer.Tags()["scalars"]) >= common | {"validation/loss_shuffled_codes"}
    assert set(policy.Tags()["scalars"]) >= common | {"validation/loss_thought", "validation/loss_behavior"}
    assert [point.step for point in policy.Scalars("train/loss")] == list(range(1, 26))
    before, after = (event.tensor_proto.string_val[0].decode() for event in policy.Tensors("thoughts/0/text_summary"))
    assert [line.split(":")[0] for line in after.splitlines()] == ["    instruction", "    corpus", "    policy"]
    assert before != after


def test_figures_appear_between_checkpoints_and_a_resumed_run_has_each_step_once(train, tmp_path):
    def steps():
        return [point.step for point in events_in(tmp_path / "run/model").Scalars("train/loss")]

    with pytest.raises(KeyboardInterrupt):
        train(Noisy(), points, 6, 0.1, advance=stop_at(4))
    assert steps() == [1, 2, 3, 4]
    with pytest.raises(KeyboardInterrupt):
        train(Noisy(), points, 6, 0.1, advance=stop_at(2), every=0)
    train(Noisy(), points, 6, 0.1)
    assert steps() == [1, 2, 3, 4, 5, 6]
