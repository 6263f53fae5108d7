"""Define a small backbone that learns from scratch, and needs no download."""

import math

from torch import Tensor, nn

from ...schemas.policy import Compact
from ..image_encoder import ImageEncoder, grid_projection, scaled_pixels
from ..transformer import Cache, Transformer
from .model import Backbone
from .vocabulary import Vocabulary


class _Patches(nn.Module):
    """Each square of the image is projected to one token, as in Fuyu (Bavishi et al., 2023)."""

    def __init__(self, image_size: int, count: int, width: int) -> None:
        super().__init__()
        side = image_size // math.isqrt(count)
        self.projection, self.norm = nn.Conv2d(3, width, side, side), nn.LayerNorm(width)

    def forward(self, images: Tensor) -> Tensor:
        return self.norm(self.projection(scaled_pixels(images)).permute(0, 2, 3, 1))


def _image_encoder(shape: Compact) -> nn.Module:
    if not shape.image_tokens:
        return nn.Identity()
    if shape.plain_patches:
        return _Patches(shape.vision.image_size, shape.image_tokens, shape.width)
    return nn.Sequential(ImageEncoder(shape.vision), grid_projection(shape.vision, shape.image_tokens * shape.width))


class CompactBackbone(Backbone):
    def __init__(self, shape: Compact, vocabulary: Vocabulary, max_tokens: int) -> None:
        super().__init__()
        self.vocabulary, self.image_size, self.image_tokens = vocabulary, shape.vision.image_size, shape.image_tokens
        # The attributes' names are those of the stored tensors.
        self.eyes = _image_encoder(shape)
        self.embedding = nn.Embedding(vocabulary.size, shape.width)
        self.transformer = Transformer(shape.width, shape.heads, shape.layers, max_tokens)
        self.head = nn.Linear(shape.width, vocabulary.size, bias=False)
        nn.init.normal_(self.embedding.weight, std=0.3)

    def embedding_layers(self) -> tuple[nn.Embedding, nn.Linear]:
        return self.embedding, self.head

    def encode_images(self, images: Tensor) -> Tensor:
        return self.eyes(images).reshape(len(images) * self.image_tokens, -1)

    def hidden_states(self, vectors: Tensor, cache: Cache | None) -> Tensor:
        return self.transformer(vectors, cache=cache)

    def new_cache(self) -> Cache:
        return []
