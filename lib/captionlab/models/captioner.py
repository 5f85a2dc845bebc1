"""The contract that every captioning model keeps. The trainer and the decoder know nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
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
    """From `forward`'s result to the logits: one score a word."""

    def encode(self, images: Tensors) -> Tensors:
        """The memory: all that depends on the image alone, one row an image. It never changes."""
        raise NotImplementedError

    def start(self, memory: Tensors) -> Tensors:
        """The state before the first token, one row an image."""
        raise NotImplementedError

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        """The same, one row a caption. A model with controls writes this in place of `start`."""
        return take(self.start(memory), captions.owner)

    def controls_for(self, images: Tensors, image: Tensor) -> Tensors:
        """The controls for captions of these rows of `images`."""
        return take({name: images[name] for name in self.controls}, image)

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        """Read whole captions in training, or one more token of each in generation.

        Returns one vector a token, and the state of the captions that reach the last step. A model that
        attends to the image leaves its latest weights in `state["attention"]`.
        """
        raise NotImplementedError

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        """[tokens, words] What a search ranks the next word by."""
        return self.output(hidden).float().log_softmax(1)

    def directions(self, images: Tensors) -> list[tuple[Captioner, Tensors]]:
        """The decoder that writes left to right with its memory, then the right-to-left one if there is one."""
        return [(self, self.encode(images))]

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy a token under teacher forcing, averaged over directions."""
        batch_size = len(next(iter(batch.images.values())))
        controls = batch.controls or self.controls_for(batch.images, batch.image)
        losses = []
        for direction, (decoder, memory) in enumerate(self.directions(batch.images)):
            if batch.direction not in (None, direction):
                continue
            captions = [caption[::-1] for caption in batch.captions] if direction else batch.captions
            tokens, targets, caption = pack(captions, batch.image, batch_size)
            longest_first = caption[: len(captions)]
            state = decoder.begin(memory, tokens.captions, take(controls, longest_first))
            hidden, _ = decoder(tokens, memory, state)  # [tokens, width]
            logits = decoder.output(hidden)  # [tokens, words]
            loss = self.cross_entropy(logits, targets, batch.smoothing)  # [tokens]
            if batch.weights is not None:
                loss = loss * batch.weights[caption]
            losses.append(loss.mean())
        return torch.stack(losses).mean()

    @staticmethod
    def cross_entropy(logits: Tensor, targets: Tensor, label_smoothing: float) -> Tensor:
        return F.cross_entropy(logits, targets, reduction="none", label_smoothing=label_smoothing)


def take(tensors: Tensors, rows: Tensor) -> Tensors:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}


def join_states(states: Sequence[Tensors]) -> Tensors:
    """Several models' states, or memories, as the one flat dict that a search carries."""
    return {f"{number} {name}": tensor for number, state in enumerate(states) for name, tensor in state.items()}


def state_of(joined: Tensors, number: int) -> Tensors:
    prefix = f"{number} "
    return {name.removeprefix(prefix): tensor for name, tensor in joined.items() if name.startswith(prefix)}
