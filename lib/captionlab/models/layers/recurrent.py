"""The loop over words, and the cells that run inside it.

The cells take their gates' sums ready made. So a model multiplies whatever is known in advance (the words,
the image) outside the loop, in one large product, and only the state inside it.
"""

import torch
from torch import Tensor

from captionlab.models.captioner import Captioner, Tensors
from captionlab.models.layers.packing import Groups, Tokens


class Recurrent(Captioner):
    """A captioner that is written as one step."""

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        """[tokens, any] The part of each step that does not depend on the state."""
        raise NotImplementedError

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        """From one row of `read` a caption to its output vector and next state."""
        raise NotImplementedError

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        outputs = []
        for x in self.read(tokens, memory).split(tokens.sizes):
            if len(x) < tokens.sizes[0]:  # the shorter captions have ended
                state = {name: tensor[: len(x)] for name, tensor in state.items()}
            output, state = self.step(x, memory, tokens.captions.first(len(x)), state)
            outputs.append(output)
        return torch.cat(outputs), state


def lstm(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """The next h and c. `gates` is W x + U h + b, in `nn.LSTMCell`'s order. A state is always float32."""
    i, f, g, o = gates.float().chunk(4, -1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    h = o.sigmoid() * c.tanh()
    return h, c


def gru(from_input: Tensor, from_state: Tensor, h: Tensor) -> Tensor:
    """The next h. The arguments are W x + b and U h + b', in `nn.GRUCell`'s order."""
    x_r, x_z, x_n = from_input.float().chunk(3, -1)
    h_r, h_z, h_n = from_state.float().chunk(3, -1)
    reset = torch.sigmoid(x_r + h_r)
    update = torch.sigmoid(x_z + h_z)
    candidate = torch.tanh(x_n + reset * h_n)
    return candidate + update * (h - candidate)


def zeros(memory: Tensors, width: int, *names: str) -> Tensors:
    """A state that starts at zero."""
    some = next(iter(memory.values()))
    return {name: torch.zeros(len(some), width, device=some.device) for name in names}
