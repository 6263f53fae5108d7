"""Define the encoder, quantizer and policy decoder, after GROOT (Cai et al., 2023). They share an image encoder."""

import math
from collections.abc import Sequence

import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.actions import BUTTONS
from ...schemas.decoded_actions import CAMERA_BINS, Action
from ...schemas.tokenizer import Architecture
from ..image_encoder import ImageEncoder, grid_projection
from ..transformer import Cache, Transformer
from .batches import EVENT_BINS, MOST_EVENTS, Batch
from .framewise import MOTION_FEATURES, FrameDecoder, motion
from .quantizers import Gaussian, quantizer_of

# A normal latent of this spread uses a dimension's levels about equally.
_SPREAD = 0.75
# Ruling a button out takes a large weight, which plain steps of the optimizer would be slow to reach.
_CHAIN_GAIN = 16


class ActionHead(nn.Module):
    """Each button depends on those before it, so that the decoder can press left or right without pressing both."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.buttons = nn.Linear(width, len(BUTTONS))
        self.chain = nn.Parameter(torch.zeros(len(BUTTONS), len(BUTTONS)))
        self.camera = nn.Linear(width, CAMERA_BINS**2)
        # Most buttons are up most of the time.
        nn.init.constant_(self.buttons.bias, -3.0)

    def forward(self, states: Tensor, buttons: Tensor, camera: Tensor) -> Tensor:
        """Return the negative log-likelihood of each tick's action."""
        logits = self.buttons(states) + buttons @ self._influence()
        pressed = functional.binary_cross_entropy_with_logits(logits, buttons, reduction="none").sum(-1)
        turned = functional.cross_entropy(self.camera(states).flatten(0, 1), camera.flatten(), reduction="none")
        return pressed + turned.view_as(pressed)

    def sample(self, state: Tensor, rng: torch.Generator) -> Action:
        logits, influence, mask = self.buttons(state).cpu(), self._influence().cpu(), 0
        for number, hurdle in enumerate(torch.rand(len(BUTTONS), generator=rng).logit().tolist()):
            if logits[number] > hurdle:
                logits, mask = logits + influence[number], mask | 1 << number
        return Action(mask, int(torch.multinomial(self.camera(state).cpu().softmax(-1), 1, generator=rng)))

    def _influence(self) -> Tensor:
        return _CHAIN_GAIN * self.chain.triu(1)


class EventHead(nn.Module):
    """The decoder can read most deeds from the frames, so the actions alone leave a code little but the way to walk."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.counts = nn.Linear(width, (MOST_EVENTS + 1) * EVENT_BINS)
        # Most events do not happen in most trunks.
        nn.init.constant_(self.counts.bias[:EVENT_BINS], 8.0)

    def forward(self, aim: Tensor, events: Tensor) -> Tensor:
        """Return the negative log-likelihood of each trunk's counts of events."""
        return functional.cross_entropy(self.logits(aim), events, reduction="none").sum(1)

    def logits(self, aim: Tensor) -> Tensor:
        return self.counts(aim).unflatten(1, (-1, EVENT_BINS))


class BehaviorTokenizer(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape, width, places = shape, shape.width, math.ceil(shape.trunk_length / shape.stride)
        # The attributes' names are those of the stored tensors.
        self.eyes = ImageEncoder(shape.vision)
        self.quantizer = quantizer_of(shape)

        self.encoder_summary = grid_projection(replace(shape.vision, blocks=0), width)
        self.encoder_motion = nn.Linear(MOTION_FEATURES, width) if shape.framewise else None
        self.encoder = Transformer(width, shape.heads, shape.encoder_layers, places)
        self.to_latent = nn.Sequential(nn.Linear(width, self.quantizer.latent_size, bias=False))
        if shape.standardised:
            # At a high learning rate the latent drifts to where FSQ saturates, and every trunk gets one code.
            self.to_latent.append(nn.BatchNorm1d(self.quantizer.latent_size, affine=False))

        self.from_code = nn.Sequential(nn.Linear(self.quantizer.code_size, width), nn.GELU(), nn.Linear(width, width))
        self.focus = nn.Linear(width, 2 * shape.vision.channels)
        self.decoder_summary = grid_projection(shape.vision, width)
        self.decoder = (
            FrameDecoder(width, shape.decoder_layers, places)
            if shape.framewise
            else Transformer(width, shape.heads, shape.decoder_layers, places)
        )
        self.head = ActionHead(width)
        self.event_head = EventHead(width) if shape.event_weight else None

    def forward(self, batch: Batch) -> Tensor:
        part, moves = self.part_read(batch)
        seen = self.encode_images(part.frames)
        code, penalty = self.encode(seen, part.present, moves)
        if self.event_head and self.shape.event_weight:
            penalty = penalty + self.shape.event_weight * self.event_head(self.from_code(code), batch.events)
        return self.mean_loss(code, penalty, seen, part)

    def part_read(self, batch: Batch) -> tuple[Batch, Tensor | None]:
        """Return the ticks that the encoder reads, and their motion. In training, they begin at a random one."""
        if not self.shape.framewise:
            return batch, None
        stride, length = self.shape.stride, batch.present.shape[1]
        ticks = torch.arange(0, length, stride, device=batch.present.device)
        if self.training:
            # Even the shortest trunk must keep a tick.
            first = torch.randint(stride, (), device=ticks.device) % batch.present.sum(1).min()
            ticks = (ticks + first).clamp(max=length - 1)
        return batch.at(ticks), motion(batch.frames, batch.present, ticks)

    def code_of(self, batch: Batch) -> Tensor:
        part, moves = self.part_read(batch)
        return self.encode(self.encode_images(part.frames), part.present, moves)[0]

    def mean_loss(self, code: Tensor, penalty: Tensor, seen: Tensor, batch: Batch) -> Tensor:
        if self.shape.swapped_codes and self.training:
            # A policy's code is often wrong. So the decoder learns to go by the frames where a code does not fit them.
            swapped = torch.rand(len(code), 1, device=code.device) < self.shape.swapped_codes
            code = torch.where(swapped, code.detach().roll(1, 0), code)
        # The penalty counts for each tick too, so that the loss is one mean however a batch is divided.
        losses = self.losses(code, seen, batch, self.shape.stride) + penalty * batch.present.sum(1)
        return losses.sum() / batch.present.sum()

    def encode_images(self, frames: Tensor) -> Tensor:
        """Encode uint8 frames, given as (trunks, ticks, size, size, 3)."""
        return self.eyes(frames.flatten(0, 1)).unflatten(0, frames.shape[:2])

    def encode(self, seen: Tensor, present: Tensor, moves: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the code of each trunk, and the quantizer's penalty. `present` masks padding."""
        sights = self.encoder_summary(seen.flatten(0, 1)).unflatten(0, seen.shape[:2])
        states = self.encoder(sights + self.encoder_motion(moves) if self.encoder_motion else sights, visible=present)
        pooled = (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        # In bf16, the rounding would be off by whole levels.
        with torch.autocast(pooled.device.type, enabled=False):
            return self.quantizer(_SPREAD * self.to_latent(pooled.float()))

    def decode(self, code: Tensor, seen: Tensor, cache: Cache | None = None, ticks: Tensor | None = None) -> Tensor:
        """Return each tick's state, from the code and the frames.

        `seen` begins the trunk, unless it goes on from a `cache`. A framewise decoder has none, and takes its `ticks`.
        """
        aim = self.from_code(code)[:, None]
        # The code decides what to look for, before a frame is summed up.
        gain, shift = self.focus(aim)[..., None, None].chunk(2, dim=2)
        sights = self.decoder_summary(torch.addcmul(shift, seen, 1 + gain).flatten(0, 1))
        inputs = sights.unflatten(0, seen.shape[:2]) + aim
        if not self.shape.framewise:
            return self.decoder(inputs, cache=cache)
        return self.decoder(inputs, (torch.arange(seen.shape[1]) if ticks is None else ticks) // self.shape.stride)

    def losses(self, code: Tensor, seen: Tensor, batch: Batch, stride: int = 1) -> Tensor:
        """Return the negative log-likelihood of each trunk's actions. The batch holds every `stride`th tick."""
        states = self.decode(code, seen, ticks=stride * torch.arange(seen.shape[1], device=seen.device))
        return (self.head(states, batch.buttons, batch.camera) * batch.present).sum(1)

    def tokens(self, code: Tensor) -> Tensor:
        assert not isinstance(self.quantizer, Gaussian)
        return self.quantizer.tokens(code)

    def code(self, tokens: Tensor) -> Tensor:
        assert not isinstance(self.quantizer, Gaussian)
        return self.quantizer.code(tokens)

    def events(self, tokens: Tensor) -> Tensor:
        """Return the likeliest count in each bin of events, for each code's tokens."""
        assert self.event_head
        return self.event_head.logits(self.from_code(self.code(tokens))).argmax(1)

    def code_of_plan(self, behavior: Sequence[int], thought: str) -> Tensor:
        """Return what the decoder is to follow, of all that a policy has written for one step."""
        return self.code(torch.tensor([behavior], device=self.head.chain.device))
