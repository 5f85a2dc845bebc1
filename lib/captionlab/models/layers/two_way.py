"""Writing a caption from both ends."""

from torch import nn

from captionlab.models.captioner import Captioner, Tensors


class TwoWay(Captioner):
    """A shared encoder and one or two ordinary decoders, the second of which learns captions in reverse.

    The decoders' states are never joined: a bidirectional LSTM's would show each the words that it has yet
    to predict. The loss adds both, and the engine keeps the likelier of their two captions.
    """

    decoders: nn.ModuleList

    def directions(self, images: Tensors) -> list[tuple[Captioner, Tensors]]:
        shared = self.encode(images)
        return [(decoder, decoder.encode(shared)) for decoder in self.decoders if isinstance(decoder, Captioner)]
