"""Several models as one, whose next word's probability is the mean of theirs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from captionlab.models.captioner import Captioner, Tensors, join_states, state_of
from captionlab.models.layers.packing import Groups, Tokens


class Ensemble(Captioner):
    """The members share a vocabulary and their inputs."""

    def __init__(self, members: Sequence[Captioner]) -> None:
        super().__init__()
        self.members = list(members)
        self.inputs = members[0].inputs
        self.controls = members[0].controls

    def directions(self, images: Tensors) -> list[tuple[Captioner, Tensors]]:
        """An ensemble of the members' forward decoders, and one of their backward ones."""
        by_direction = zip(*(member.directions(images) for member in self.members), strict=True)
        return [
            (_Decoders([decoder for decoder, _ in pairs]), join_states([memory for _, memory in pairs]))
            for pairs in by_direction
        ]


class _Decoders(Captioner):
    """One direction. Its `forward` gives log-probabilities, which are logits as they stand."""

    output = nn.Identity()

    def __init__(self, decoders: list[Captioner]) -> None:
        super().__init__()
        self.decoders = decoders

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        return join_states(
            [
                decoder.begin(state_of(memory, number), captions, controls)
                for number, decoder in enumerate(self.decoders)
            ]
        )

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        log_p, states = [], []
        for number, decoder in enumerate(self.decoders):
            hidden, next_state = decoder(tokens, state_of(memory, number), state_of(state, number))
            log_p.append(decoder.log_probabilities(hidden))
            states.append(next_state)
        next_state = join_states(states)
        if all("attention" in one for one in states):
            next_state["attention"] = torch.stack([one["attention"] for one in states]).mean(0)
        return torch.stack(log_p).logsumexp(0) - math.log(len(log_p)), next_state
