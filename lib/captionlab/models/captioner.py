"""The contract that every captioning model keeps. The trainer and the decoder know nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from captionlab.models.layers.packing import Groups, Tokens, pack

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    images: Tensors  # one row an image
    captions: Sequence[Sequence[int]]  # word numbers in reading order, without start and end
    image: Tensor  # [captions] the row of `images` that each describes
    smoothing: float = 0.0  # the share of each target that is spread over all words
    weights: Tensor | None = None  # [captions] what each caption's loss is multiplied by
    direction: int | None = None  # train this direction alone
    controls: Tensors | None = None  # one row a caption; without them, each caption takes its image's


class Captioner(nn.Module):
    """A constructor takes `words` (the vocabulary's size), `channels` (the encoder's) and its own options."""

    inputs: tuple[str, ...]
    """What `encode` reads, among grid, pooled, boxes, labels and scores. Nothing else is loaded."""

    controls: tuple[str, ...] = ()
    """Those of `inputs` that can differ between one image's captions: voice and graph."""

    output: nn.Module
    """From `forward`'s result to one score a word."""

    def encode(self, images: Tensors) -> Tensors:
        """The memory: all that depends on the image alone, one row an image. It never changes."""
        raise NotImplementedError

    def start(self, memory: Tensors) -> Tensors:
        """The state before the first token, one row an image."""
        raise NotImplementedError

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        """The same, one row a caption. A model with controls writes this in place of `start`."""
        return take(self.start(memory), captions.owner)

    def asked(self, images: Tensors, image: Tensor) -> Tensors:
        """The controls for captions of these rows of `images`."""
        return take({name: images[name] for name in self.controls}, image)

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        """Read whole captions in training, or one more token of each in generation.

        Returns one vector a token, and the state of the captions that reach the last step. A model that
        attends to the image leaves its latest weights in `state["attention"]`.
        """
        raise NotImplementedError

    def directions(self, images: Tensors) -> list[tuple[Captioner, Tensors]]:
        """The decoder that writes left to right with its memory, then the right-to-left one if there is one."""
        return [(self, self.encode(images))]

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy a token under teacher forcing, averaged over directions."""
        images = len(next(iter(batch.images.values())))
        controls, losses = batch.controls or self.asked(batch.images, batch.image), []
        for direction, (decoder, memory) in enumerate(self.directions(batch.images)):
            if batch.direction not in (None, direction):
                continue
            captions = [caption[::-1] for caption in batch.captions] if direction else batch.captions
            tokens, due, caption = pack(captions, batch.image, images)
            state = decoder.begin(memory, tokens.captions, take(controls, caption[: len(captions)]))
            vectors, _ = decoder(tokens, memory, state)
            loss = _CrossEntropy.apply(decoder.output(vectors), due, batch.smoothing)
            losses.append((loss if batch.weights is None else loss * batch.weights[caption]).mean())
        return torch.stack(losses).mean()


def take(tensors: Tensors, rows: Tensor) -> Tensors:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}


class _CrossEntropy(torch.autograd.Function):
    """`F.cross_entropy` for each token, with half the passes over the tokens x words table of scores."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, due: Tensor, smoothing: float) -> Tensor:
        log_p = scores.log_softmax(1)
        ctx.save_for_backward(log_p, due)
        ctx.smoothing = smoothing
        target = log_p.gather(1, due[:, None])[:, 0].float()
        return -(target.lerp(log_p.sum(1).float() / log_p.shape[1], smoothing) if smoothing else target)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        log_p, due = ctx.saved_tensors
        p = log_p.exp_()
        p[torch.arange(len(due), device=due.device), due] -= 1 - ctx.smoothing
        return p.sub_(ctx.smoothing / p.shape[1]).mul_(gradient[:, None].to(p.dtype)), None, None
