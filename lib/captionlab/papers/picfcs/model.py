"""Wang Yuhang, Zhang Canlong, Li Zhixin and Wang Zhiwen: personalised captions with fine-grained control (PICFCS).

A graph of objects, attributes and relations says what to describe. The decoder attends to its nodes by their
content and by moving along its edges, and marks each node as it is used. A factored LSTM gives the style.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.graphs import ATTRIBUTE, PADDING
from captionlab.models.captioner import Tensors
from captionlab.models.layers.dropout import Dropout
from captionlab.models.layers.factored import Factored
from captionlab.models.layers.linear import Linear
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.models.layers.recurrent import Recurrent, lstm
from captionlab.models.layers.regions import pool_regions
from captionlab.models.layers.transformer import sinusoids
from captionlab.papers.picfcs.edges import edges, flow_matrix


class GraphEncoder(nn.Module):
    """Role-aware embedding, then a graph convolution with one matrix for each of six kinds of edge."""

    def __init__(self, channels: int, width: int, roles: bool, layers: int, dropout: float) -> None:
        super().__init__()
        self.roles = nn.Parameter(1 + torch.randn(3, channels) / 2) if roles else None
        self.project = nn.Sequential(Linear(channels, width), nn.ReLU(), Dropout(dropout))
        self.layers = nn.ModuleList(Linear(7 * width, width, bias=False) for _ in range(layers))

    def forward(self, v: Tensor, graph: Tensor, six: Tensor) -> Tensor:
        role, rank = graph[..., 0].long(), graph[..., 1]
        if self.roles is not None:
            place = sinusoids(rank, v.shape[2]) * (role == ATTRIBUTE)[..., None]
            v = v * (F.embedding((role - 1).clamp(min=0), self.roles) + place)  # (1)
        x = self.project(v)  # [captions, nodes, width]
        means = (six / six.sum(3, keepdim=True).clamp(min=1)).transpose(1, 2).flatten(1, 2)  # [.., nodes x 6, nodes]
        for layer in self.layers:
            x = layer(torch.cat([x, (means @ x).view(*x.shape[:2], -1)], 2)).relu()  # (2)
        return x


class NodeNetwork(nn.Module):
    """A two-layer network on [h ; x_i], for every node. The part from h is computed once a caption."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.from_state, self.from_node = Linear(width, inner), Linear(width, inner, bias=False)
        self.out = Linear(inner, width)

    def forward(self, h: Tensor, x: Tensor) -> Tensor:
        return self.out((self.from_node(x) + self.from_state(h)[:, None]).relu_())


class NodeMemory(nn.Module):
    """Erase from, and add to, the nodes that a word has used. The sentinel spares them after a word like "the"."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.sentinel = nn.Sequential(Linear(width, inner), nn.ReLU(), nn.Linear(inner, 1), nn.Sigmoid())
        self.erase, self.add = NodeNetwork(width, inner), NodeNetwork(width, inner)

    def forward(self, h: Tensor, x: Tensor, alpha: Tensor) -> Tensor:
        u = (self.sentinel(h) * alpha)[..., None].to(x.dtype)  # (9)
        e = self.erase(h, x).sigmoid()  # (10)
        return x + u * (self.add(h, x) - x * e)  # (11) to (13)


class Picfcs(Recurrent):
    """Switches: `roles` (SR), `layers` (MG), `content` (GCA), `flow` (GLA), `memory` (DAN), `factored`."""

    inputs = ("grid", "pooled", "graph", "voice")
    controls = ("graph", "voice")

    def __init__(
        self,
        words: int,
        channels: int,
        width: int = 512,
        inner: int = 512,
        dropout: float = 0.5,
        roles: bool = True,
        layers: int = 2,
        content: bool = True,
        flow: bool = True,
        memory: bool = True,
        factored: bool = True,
    ) -> None:
        super().__init__()
        self.width, self.content, self.flow, self.drop = width, content, flow, Dropout(dropout)
        self.encoder = GraphEncoder(channels, width, roles, layers, dropout)
        self.summarise = Linear(channels + width, width)
        self.from_word, self.from_graph = Linear(width, 4 * width), Linear(width, 4 * width, bias=False)
        self.from_states = Linear(2 * width, 4 * width, bias=False)
        if content:
            self.key, self.query = Linear(width, inner, bias=False), Linear(width, inner)
            self.w = nn.Linear(inner, 1, bias=False)
        if flow:
            self.gate = nn.Sequential(Linear(2 * width, inner), nn.ReLU(), Linear(inner, 4))
        self.language, self.from_language = Factored(2 * width, width, factored), Linear(width, 4 * width, bias=False)
        self.memory = NodeMemory(width, inner) if memory else None
        self.norm = nn.LayerNorm(width)  # ours: without it, the first epochs go on making h large enough
        self.output = Linear(width, words)  # its rows are also the words' embeddings

    def encode(self, images: Tensors) -> Tensors:
        return {name: F.layer_norm(images[name], images[name].shape[-1:]) for name in ("grid", "pooled")}

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        graph = controls["graph"]
        real, six = graph[..., 0] != PADDING, edges(graph)
        boxes = captions.spread(graph[..., 4:])  # [images, captions of each, nodes, 4]
        v = captions.collect(pool_regions(memory["grid"], boxes.flatten(1, 2)).unflatten(1, boxes.shape[1:3]))
        x = self.encoder(v, graph, six)
        mean = (x * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        g = self.summarise(self.drop(torch.cat([memory["pooled"][captions.owner], mean], 1)))
        zero = torch.zeros(len(graph), self.width, device=graph.device)
        fixed = {
            "g": self.from_graph(g),
            "padding": real.float().log(),
            "M": flow_matrix(six),
            "voice": controls["voice"],
        }
        first_node = F.one_hot(torch.zeros_like(real[:, 0], dtype=torch.long), graph.shape[1]).float()
        return {**fixed, "x": x, "attention": first_node, "ha": zero, "ca": zero, "hl": zero, "cl": zero}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        hl, state = super().forward(tokens, memory, state)
        return self.drop(self.norm(hl)), state

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        return self.from_word(self.drop(F.embedding(tokens.ids, self.output.weight) * self.width**0.5))  # type: ignore[arg-type]

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        states = self.from_states(torch.cat([state["hl"], state["ha"]], 1))
        ha, ca = lstm(x + state["g"] + states, state["ca"])  # (15)
        alpha = self._attend(ha, state)
        z = _weighted(alpha, state["x"])  # (8)
        gates = self.language(torch.cat([ha, z], 1), state["voice"]) + self.from_language(state["hl"])  # (16), (17)
        hl, cl = lstm(gates, state["cl"])
        nodes = self.memory(hl, state["x"], alpha) if self.memory else state["x"]
        return hl, {**state, "x": nodes, "attention": alpha, "ha": ha, "ca": ca, "hl": hl, "cl": cl}

    def _attend(self, ha: Tensor, state: Tensors) -> Tensor:
        u = state["padding"]
        if self.content:
            u = u + self.w((self.key(state["x"]) + self.query(ha)[:, None]).tanh())[..., 0]  # (3)
        by_content = u.softmax(1)  # (4)
        if not self.flow:
            return by_content
        f0 = state["attention"]
        f1 = (state["M"] * f0[:, None]).sum(2)
        f2 = (state["M"] * f1[:, None]).sum(2)  # (5)
        q = self.gate(torch.cat([ha, _weighted(f0, state["x"])], 1)).float()
        by_flow = (torch.stack([f0, f1, f2], 1) * q[:, 1:].softmax(1)[..., None]).sum(1)  # (6)
        return by_flow.lerp(by_content, q[:, :1].sigmoid()) if self.content else by_flow  # (7)


def _weighted(alpha: Tensor, x: Tensor) -> Tensor:
    return (alpha[..., None].to(x.dtype) * x).sum(1).float()
