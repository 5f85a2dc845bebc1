"""A control graph's edges as matrices. `graph` is [graphs, nodes, 8], as `data.graphs.graph_array` makes it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from captionlab.data.graphs import ATTRIBUTE, RELATION


def edges(graph: Tensor) -> Tensor:
    """[graphs, 6, target, source] Object to attribute, subject to relation, relation to object, and their reverses."""
    role, nodes = graph[..., 0, None], graph.shape[1]
    before = F.one_hot(graph[..., 2].long(), nodes).float()  # an attribute's object, or a relation's subject
    after = F.one_hot(graph[..., 3].long(), nodes).float()  # a relation's object
    to_attribute = before * (role == ATTRIBUTE)
    to_relation = before * (role == RELATION)
    to_object = (after * (role == RELATION)).mT
    forward = torch.stack([to_attribute, to_relation, to_object], 1)
    return torch.cat([forward, forward.mT], 1)


def flow_matrix(adjacency: Tensor) -> Tensor:
    """[graphs, target, source] Where attention can go in one step. Each column sums to 1, so that none is lost."""
    moves = adjacency[:, :4].sum(1)  # along the edges, and back from an attribute to its object
    dead_ends = moves.sum(1) == 0
    moves = moves + torch.diag_embed(dead_ends.float())
    return moves / moves.sum(1, keepdim=True)
