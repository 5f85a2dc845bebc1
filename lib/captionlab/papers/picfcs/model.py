"""Wang Yuhang, Zhang Canlong, Li Zhixin and Wang Zhiwen: personalised captions with fine-grained control (PICFCS).

A graph of objects, attributes and relations says what to describe. The decoder attends to its nodes by their
content and by moving along its edges, and marks each node as it is used. A factored LSTM gives the style.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from captionlab.data.graphs import ATTRIBUTE, PADDING
from captionlab.models.captioner import Tensors
from captionlab.models.layers.attention import padding_bias
from captionlab.models.layers.factored import Factored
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
        self.project = nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Dropout(dropout))
        self.layers = nn.ModuleList(nn.Linear(7 * width, width, bias=False) for _ in range(layers))

    def forward(self, v: Tensor, graph: Tensor, adjacency: Tensor) -> Tensor:
        """`v` [captions, nodes, channels] is each node's region, and `adjacency` is [captions, 6, nodes, nodes]."""
        role, rank = graph[..., 0].long(), graph[..., 1]
        if self.roles is not None:
            w_r = F.embedding((role - 1).clamp(min=0), self.roles)
            position = sinusoids(rank, v.shape[2]) * (role == ATTRIBUTE)[..., None]
            v = v * (w_r + position)  # (1)
        x = self.project(v)  # [captions, nodes, width]
        mean_over_neighbours = adjacency / adjacency.sum(3, keepdim=True).clamp(min=1)
        mean_over_neighbours = mean_over_neighbours.transpose(1, 2).flatten(1, 2)  # [captions, nodes x 6, nodes]
        for layer in self.layers:  # a layer's matrix is W_0 and the six W_r, side by side
            messages = (mean_over_neighbours @ x).view(*x.shape[:2], -1)  # [captions, nodes, 6 x width]
            x = layer(torch.cat([x, messages], 2)).relu()  # (2)
        return x


class NodeNetwork(nn.Module):
    """A two-layer network on [h ; x_i], for every node. The part from h is computed once a caption."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.from_state = nn.Linear(width, inner)
        self.from_node = nn.Linear(width, inner, bias=False)
        self.out = nn.Linear(inner, width)

    def forward(self, h: Tensor, x: Tensor) -> Tensor:
        return self.out((self.from_node(x) + self.from_state(h)[:, None]).relu())


class NodeMemory(nn.Module):
    """Erase from, and add to, the nodes that a word has used. The sentinel spares them after a word like "the"."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.sentinel = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, 1), nn.Sigmoid())
        self.erase = NodeNetwork(width, inner)
        self.add = NodeNetwork(width, inner)

    def forward(self, h: Tensor, x: Tensor, alpha: Tensor) -> Tensor:
        u = (self.sentinel(h) * alpha)[..., None].to(x.dtype)  # (9)
        e = self.erase(h, x).sigmoid()  # (10)
        a = self.add(h, x)  # (12)
        return x + u * (a - x * e)  # (11) and (13) together: x (1 - u e) + u a


class Picfcs(Recurrent):
    """Switches: `roles` (SR), `layers` (MG), `content` (GCA), `flow` (GLA), `memory` (DAN), `factored`."""

    inputs = ("grid", "pooled", "graph", "voice")
    controls = ("graph", "voice")
    output: nn.Linear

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
        self.width = width
        self.content = content
        self.flow = flow
        self.drop = nn.Dropout(dropout)
        self.encoder = GraphEncoder(channels, width, roles, layers, dropout)
        self.summarise = nn.Linear(channels + width, width)
        self.from_word = nn.Linear(width, 4 * width)
        self.from_graph = nn.Linear(width, 4 * width, bias=False)
        self.from_states = nn.Linear(2 * width, 4 * width, bias=False)
        if content:
            self.key = nn.Linear(width, inner, bias=False)
            self.query = nn.Linear(width, inner)
            self.w = nn.Linear(inner, 1, bias=False)
        if flow:
            self.gate = nn.Sequential(nn.Linear(2 * width, inner), nn.ReLU(), nn.Linear(inner, 4))
        self.language = Factored(2 * width, width, factored)
        self.from_language = nn.Linear(width, 4 * width, bias=False)
        self.memory = NodeMemory(width, inner) if memory else None
        self.norm = nn.LayerNorm(width)  # ours: without it, the first epochs go on making h large enough
        self.output = nn.Linear(width, words)  # its rows are also the words' embeddings

    def encode(self, images: Tensors) -> Tensors:
        return {name: F.layer_norm(images[name], images[name].shape[-1:]) for name in ("grid", "pooled")}

    def begin(self, memory: Tensors, captions: Groups, controls: Tensors) -> Tensors:
        graph = controls["graph"]  # [captions, nodes, 8]: each node's role, rank, neighbours and box
        mask = graph[..., 0] != PADDING
        adjacency = edges(graph)
        x = self.encoder(_regions(memory["grid"], graph[..., 4:], captions), graph, adjacency)
        mean_node = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        g = self.summarise(self.drop(torch.cat([memory["pooled"][captions.owner], mean_node], 1)))
        on_first_node = torch.zeros(mask.shape, device=graph.device)
        on_first_node[:, 0] = 1
        zero = torch.zeros(len(graph), self.width, device=graph.device)
        fixed = {
            "g": self.from_graph(g),
            "padding": padding_bias(mask),
            "M": flow_matrix(adjacency),
            "voice": controls["voice"],
        }
        return {**fixed, "x": x, "attention": on_first_node, "ha": zero, "ca": zero, "hl": zero, "cl": zero}

    def forward(self, tokens: Tokens, memory: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        hl, state = super().forward(tokens, memory, state)
        return self.drop(self.norm(hl)), state

    def read(self, tokens: Tokens, memory: Tensors) -> Tensor:
        embedded = F.embedding(tokens.ids, self.output.weight) * self.width**0.5  # E y_{t-1}
        return self.from_word(self.drop(embedded))

    def step(self, x: Tensor, memory: Tensors, captions: Groups, state: Tensors) -> tuple[Tensor, Tensors]:
        gates = x + state["g"] + self.from_states(torch.cat([state["hl"], state["ha"]], 1))
        ha, ca = lstm(gates, state["ca"])  # (15), the attention LSTM
        alpha = self.attend(ha, state)  # [captions, nodes]
        z = _weighted_sum(alpha, state["x"])  # (8)
        gates = self.language(torch.cat([ha, z], 1), state["voice"]) + self.from_language(state["hl"])  # (16), (17)
        hl, cl = lstm(gates, state["cl"])  # the language LSTM
        nodes = self.memory(hl, state["x"], alpha) if self.memory else state["x"]
        return hl, {**state, "x": nodes, "attention": alpha, "ha": ha, "ca": ca, "hl": hl, "cl": cl}

    def attend(self, ha: Tensor, state: Tensors) -> Tensor:
        """alpha_t: by the nodes' content, by flow along the edges, or a mixture of the two."""
        x = state["x"]  # [captions, nodes, width]
        u = state["padding"]
        if self.content:
            u = u + self.w(torch.tanh(self.key(x) + self.query(ha)[:, None]))[..., 0]  # (3)
        by_content = u.softmax(1)  # (4)
        if not self.flow:
            return by_content
        f0 = state["attention"]  # (5): stay,
        f1 = (state["M"] * f0[:, None]).sum(2)  # move one step,
        f2 = (state["M"] * f1[:, None]).sum(2)  # or move two
        q = self.gate(torch.cat([ha, _weighted_sum(f0, x)], 1))  # [captions, 4]
        by_flow = _weighted_sum(q[:, 1:].softmax(1), torch.stack([f0, f1, f2], 1))  # (6)
        if not self.content:
            return by_flow
        beta = q[:, :1].sigmoid()
        return beta * by_content + (1 - beta) * by_flow  # (7)


def _regions(grid: Tensor, boxes: Tensor, captions: Groups) -> Tensor:
    """[captions, nodes, channels] Each node's features, from the cells of its caption's image."""
    by_image = captions.spread(boxes)  # [images, captions of each, nodes, 4]
    regions = pool_regions(grid, by_image.flatten(1, 2))
    return captions.collect(regions.unflatten(1, by_image.shape[1:3]))


def _weighted_sum(weights: Tensor, x: Tensor) -> Tensor:
    """sum_i w_i x_i, from [captions, n] and [captions, n, width]."""
    return (weights[..., None].to(x.dtype) * x).sum(1)
