"""Make a style show. Beam search prefers likely words, and the likeliest words of a styled caption are plain ones."""

import torch
from torch import Tensor, nn

from captionlab.data.vocabulary import END
from captionlab.data.voices import STYLES
from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Groups, Tokens

BARRED = 100.0
"""What breaking a rule costs. It is finite, so that a search that has no other way still ends."""


class Guided(Captioner):
    """A model that reads each token twice, in the voice that was asked for and in the factual one.

    A word's evidence for the style is ln p(styled) - ln p(factual). Until a caption's words add up to `evidence`, it
    may not end, and each word's score is raised by `guidance` times its evidence. No classifier takes part.
    Its output is ready for the search, and is not normalised again.
    """

    output = nn.Identity()

    def __init__(self, model: Captioner, guidance: float, evidence: float) -> None:
        super().__init__()
        self.model, self.guidance, self.evidence = model, guidance, evidence
        self.inputs, self.controls = model.inputs, model.controls

    def encode(self, images: Tensors) -> Tensors:
        return self.model.encode(images)

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        plain = self.model.begin(memory, captions, {**controls, "voice": torch.zeros_like(controls["voice"])})
        owed = self.evidence * is_styled(controls["voice"])
        return {**self.model.begin(memory, captions, controls), **_marked(plain), "owed": owed}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        styled_state = {name: one for name, one in state.items() if not name.startswith(("plain ", "owed", "offers"))}
        plain_state = {name.removeprefix("plain "): one for name, one in state.items() if name.startswith("plain ")}
        (styled, after), (plain, plain_after) = (self.model(tokens, memory, own) for own in (styled_state, plain_state))
        styled, plain = (self.model.output(vectors).float().log_softmax(1) for vectors in (styled, plain))

        owed = state["owed"]
        if "offers" in state:
            owed = (owed - state["offers"].gather(1, tokens.ids[:, None])[:, 0]).where(owed > 0, 0)
        offers = _if_going_on(styled) - _if_going_on(plain)
        offers[:, END] = 0
        scores = (styled + self.guidance * offers.minimum(owed[:, None]) * (owed[:, None] > 0)).clamp(max=0)
        scores[:, END] -= BARRED * (owed > 0)
        return scores, {**after, **_marked(plain_after), "owed": owed, "offers": offers}


def is_styled(voice: Tensor) -> Tensor:
    return (voice > 0) & (voice < len(STYLES))


def _if_going_on(log_p: Tensor) -> Tensor:
    """Styled captions are longer, but mere length is no evidence of a style."""
    return log_p - (-log_p[:, END, None].expm1()).clamp(min=1e-6).log()


def _marked(state: Tensors) -> Tensors:
    return {f"plain {name}": tensor for name, tensor in state.items()}
