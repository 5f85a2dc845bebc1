"""Make a style show. Beam search prefers likely words, and the likeliest words of a styled caption are plain ones."""

import torch
from torch import Tensor, nn

from captionlab.data.text.vocabulary import END
from captionlab.data.voices import STYLES
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Groups, Tokens

BARRED = 100.0
"""What breaking a rule costs. It is finite, so that a search that has no other way still ends."""


class Guided(Captioner):
    """A model that reads each token in the style that was asked for, and in the other two.

    A word's evidence for the style is how much likelier it is there than in the likelier of the others, as a
    logarithm. Until a caption's words add up to `evidence` it may not end, and each word's score is raised by
    `guidance` times its evidence. No classifier takes part. The output is not normalised again by the search.
    """

    output = nn.Identity()

    def __init__(self, model: Captioner, guidance: float, evidence: float) -> None:
        super().__init__()
        self.model, self.guidance, self.evidence = model, guidance, evidence
        self.inputs, self.controls = model.inputs, model.controls

    def encode(self, images: Tensors) -> Tensors:
        return self.model.encode(images)

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        asked = controls["voice"]
        voices = [asked, *((asked + turn) % len(STYLES) for turn in range(1, len(STYLES)))]
        states = [self.model.begin(memory, captions, {**controls, "voice": voice}) for voice in voices]
        return {**_joined(states), "owed": self.evidence * is_styled(asked)}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        read = [self.model(tokens, memory, _part(state, turn)) for turn in range(len(STYLES))]
        styled, *others = (self.model.output(vectors).float().log_softmax(1) for vectors, _ in read)

        owed = state["owed"]
        if "offers" in state:
            owed = (owed - state["offers"].gather(1, tokens.ids[:, None])[:, 0]).where(owed > 0, 0)
        offers = (_if_going_on(styled) - torch.maximum(*map(_if_going_on, others))).clamp(min=0)
        offers[:, END] = 0
        scores = (styled + self.guidance * offers.minimum(owed[:, None].clamp(min=0))).clamp(max=0)
        scores[:, END] -= BARRED * (owed > 0)
        return scores, {**_joined([after for _, after in read]), "owed": owed, "offers": offers}


def is_styled(voice: Tensor) -> Tensor:
    return (voice > 0) & (voice < len(STYLES))


def _if_going_on(log_p: Tensor) -> Tensor:
    """Styled captions are longer, but mere length is no evidence of a style."""
    return log_p - (-log_p[:, END, None].expm1()).clamp(min=1e-6).log()


def _joined(states: list[Tensors]) -> Tensors:
    return {f"{turn} {name}": tensor for turn, state in enumerate(states) for name, tensor in state.items()}


def _part(state: Tensors, turn: int) -> Tensors:
    return {name[2:]: tensor for name, tensor in state.items() if name.startswith(f"{turn} ")}
