"""A tokenizer's weights as safetensors."""

from safetensors import torch as safetensors

from ...schemas.tokenizer import Architecture
from .fitting import new_model
from .model import BehaviorTokenizer


def dump_weights(model: BehaviorTokenizer) -> bytes:
    return safetensors.save(model.state_dict())


def load_model(shape: Architecture, weights: bytes) -> BehaviorTokenizer:
    model = new_model(shape, seed=0)
    model.load_state_dict(safetensors.load(weights))
    return model
