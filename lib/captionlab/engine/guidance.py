"""Make a style show. Beam search prefers likely words, and the likeliest words of a styled caption are plain ones."""

import torch
from torch import Tensor

from captionlab.data.text.vocabulary import END
from captionlab.data.voices import STYLES
from captionlab.models.captioner import Captioner, Tensors, join_states, state_of
from captionlab.models.layers.packing import Groups, Tokens

BARRED = 100.0
"""What breaking a rule costs. It is finite, so that a search that has no other way still ends."""


class Guided(Captioner):
    """A model that reads each token in the style that was asked for, and in the other two.

    A word's evidence for the style is how much likelier it is there than in the likelier of the others, as a
    logarithm. Until a caption's words add up to `evidence` it may not end, and each word's score is raised by
    `guidance` times its evidence. No classifier takes part.
    """

    def __init__(self, model: Captioner, guidance: float, evidence: float) -> None:
        super().__init__()
        self.model = model
        self.guidance = guidance
        self.evidence = evidence
        self.controls = model.controls

    def directions(self, images: Tensors) -> list[tuple[Captioner, Tensors]]:
        return [
            (Guided(decoder, self.guidance, self.evidence), memory) for decoder, memory in self.model.directions(images)
        ]

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        asked = controls["voice"]
        voices = [asked, *((asked + turn) % len(STYLES) for turn in range(1, len(STYLES)))]
        states = [self.model.begin(memory, captions, {**controls, "voice": voice}) for voice in voices]
        return {**join_states(states), "owed": self.evidence * is_styled(asked)}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        readings = [self.model(tokens, memory, state_of(state, turn)) for turn in range(len(STYLES))]
        styled, *others = (self.model.log_probabilities(hidden) for hidden, _ in readings)  # each [captions, words]

        owed = state["owed"]  # the evidence that each caption still lacks
        if "evidence" in state:
            of_last_word = state["evidence"].gather(1, tokens.ids[:, None])[:, 0]
            owed = (owed - of_last_word).where(owed > 0, 0)
        evidence = (_if_going_on(styled) - torch.maximum(*map(_if_going_on, others))).clamp(min=0)
        evidence[:, END] = 0
        scores = (styled + self.guidance * evidence.minimum(owed[:, None].clamp(min=0))).clamp(max=0)
        scores[:, END] -= BARRED * (owed > 0)
        return scores, {**join_states([next_state for _, next_state in readings]), "owed": owed, "evidence": evidence}

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        """`forward`'s scores are not normalised again, which would undo the bar on ending."""
        return hidden


def is_styled(voice: Tensor) -> Tensor:
    return (voice > 0) & (voice < len(STYLES))


def _if_going_on(log_p: Tensor) -> Tensor:
    """Styled captions are longer, but mere length is no evidence of a style."""
    return log_p - (-log_p[:, END, None].expm1()).clamp(min=1e-6).log()
