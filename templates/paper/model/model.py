"""MyPaper. Put the paper's citation here, and its idea in three lines.

To start from: a GRU's first state is the photo's vector, and the GRU is shown that vector again before every word.
"""

from torch import Tensor, nn

from captionlab.models.captioner import Tensors
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent
from captionlab.models.layers.standardise import Standardise


class MyPaper(Recurrent):
    """An ablation is an option: without `again`, the photo only sets the first state."""

    inputs = ("pooled",)

    def __init__(self, words: int, channels: int, width: int = 64, again: bool = True) -> None:
        super().__init__()
        self.again = again
        self.project = nn.Sequential(Standardise(channels), nn.Linear(channels, width), nn.Tanh())
        self.embed = nn.Embedding(words, width)
        self.cell = nn.GRUCell(width, width)
        self.output = nn.Linear(width, words)

    def encode(self, images: Tensors) -> Tensors:
        """All that depends on the photo alone, with one row a photo."""
        return {"v": self.project(images["pooled"]).float()}  # [images, width]

    def start(self, memory: Tensors) -> Tensors:
        """The state before the first word, with one row a photo."""
        return {"h": memory["v"]}

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        """What does not depend on the state, for all words at once."""
        return self.embed(tokens.ids)  # [tokens, width]

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        """One word of each caption. `captions` says which photo, and so which row of `memory`, each describes."""
        if self.again:
            x = x + captions.of_owner(memory["v"])  # [captions, width], equation 1
        h = self.cell(x, state["h"])  # equation 2
        return h, {"h": h}
