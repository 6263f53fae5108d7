"""Build models from what a workspace has stored."""

from pathlib import Path

from tokenizers import Tokenizer

from ..schemas.errors import DamagedError
from ..schemas.policy import Compact, Design, Pretrained
from ..schemas.tokenizer import Architecture
from ..workspace import layout
from ..workspace.policies import WORDS, StoredPolicy, policy_id
from ..workspace.stores import Store
from ..workspace.tokenizers import WEIGHTS, StoredTokenizer
from .controller.model import TextController
from .hub import model_folder
from .loop.devices import best_device, place, seeded
from .policy.compact import CompactBackbone
from .policy.model import Policy
from .policy.vocabulary import Vocabulary, own_vocabulary
from .tokenizer.model import BehaviorTokenizer
from .weights import load_tensors, trained_tensors

_loaded: dict[str, BehaviorTokenizer] = {}


def load_tokenizer(stored: StoredTokenizer) -> BehaviorTokenizer:
    """Load a tokenizer once in each process, onto a GPU if there is one."""
    if stored.info.id not in _loaded:
        # The id covers the architecture too, so this comes before a model is built from that.
        weights = stored.weights()
        with seeded(0):
            model = BehaviorTokenizer(stored.info.architecture)
        load_tensors(trained_tensors(model), weights, stored.folder.locate(WEIGHTS))
        _loaded[stored.info.id] = model.to(best_device()).eval()
    return _loaded[stored.info.id]


def load_controller(workspace: Store, id_: str, shape: Architecture, vocabulary: Vocabulary) -> BehaviorTokenizer:
    """Load a text controller once in each process. `shape` and `vocabulary` are those of its policy."""
    if id_ not in _loaded:
        with seeded(0):
            model, key = TextController(shape, vocabulary), layout.controller_weights(id_)
        load_tensors(trained_tensors(model), workspace.read(key), workspace.locate(key))
        _loaded[id_] = model.to(best_device()).eval()
    return _loaded[id_]


def load_policy(stored: StoredPolicy, *, recompute: bool = False) -> Policy:
    info, folder = stored
    weights, words = folder.read(WEIGHTS), folder.read(WORDS) if isinstance(info.design.backbone, Compact) else b""
    if policy_id(info.design, weights, words) != info.id:
        raise DamagedError({folder.root: f"these are not the files of policy {info.id}"})
    policy = new_policy(info.design, words, seed=0, recompute=recompute)
    load_tensors(trained_tensors(policy), weights, folder.locate(WEIGHTS))
    return policy.eval()


def policy_for_play(stored: StoredPolicy) -> Policy:
    """Load a policy with frozen weights, onto a GPU if there is one."""
    place(policy := load_policy(stored).requires_grad_(False))
    return policy


def new_policy(design: Design, words: bytes, seed: int, *, recompute: bool) -> Policy:
    """Build an untrained policy. `words` is a compact model's vocabulary."""
    shape, levels = design.backbone, design.tokenizer.levels
    with seeded(seed):
        if isinstance(shape, Compact):
            vocabulary = own_vocabulary(Tokenizer.from_buffer(words), levels)
            return Policy(CompactBackbone(shape, vocabulary, design.layout.max_tokens), design.layout)
        folder = pretrained_folder(shape)

        # It needs the `hf` extra, which the line above has checked.
        from .policy.pretrained import PretrainedBackbone

        return Policy(PretrainedBackbone(folder, shape.lora_rank, levels, recompute=recompute), design.layout)


def pretrained_folder(model: Pretrained) -> Path:
    return model_folder(model.name, model.revision, "a pretrained backbone")
