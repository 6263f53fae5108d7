"""Define the text controller. It is a tokenizer whose encoder reads words, where the other sees frames."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from ...schemas.tokenizer import Architecture
from ..policy.vocabulary import Vocabulary
from ..tokenizer.batches import Batch
from ..tokenizer.model import BehaviorTokenizer
from ..transformer import Transformer

_MOST_TOKENS, _PADDING = 64, -1


class BatchWithText(NamedTuple):
    trunks: Batch
    # Each trunk's thought, as padded tokens.
    words: Tensor

    def units(self) -> int:
        return self.trunks.units()

    def scored(self) -> int:
        return self.trunks.scored()


class TextController(BehaviorTokenizer):
    def __init__(self, shape: Architecture, vocabulary: Vocabulary) -> None:
        # This makes the code as wide as the model.
        super().__init__(replace(shape, quantizer="gaussian"))
        del self.encoder_summary, self.encoder_motion, self.to_latent, self.event_head
        self._vocabulary, self.embedding = vocabulary, nn.Embedding(vocabulary.size, shape.width)
        self.encoder = Transformer(shape.width, shape.heads, shape.encoder_layers, _MOST_TOKENS)

    def forward(self, batch: BatchWithText) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        code = self._read(batch.words)
        part, _ = self.part_read(batch.trunks)
        return self.mean_loss(code, code.new_zeros(len(code)), self.encode_images(part.frames), part)

    def code_of_plan(self, behavior: Sequence[int], thought: str) -> Tensor:
        return self._read(self.words_of([thought]).to(self.embedding.weight.device))

    def words_of(self, thoughts: Sequence[str]) -> Tensor:
        rows = [torch.tensor(self._vocabulary.encode(f" {thought}")[:_MOST_TOKENS]) for thought in thoughts]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_PADDING)

    def _read(self, words: Tensor) -> Tensor:
        present = words != _PADDING
        states = self.encoder(self.embedding(words.clamp(min=0)), visible=present)
        return (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)
