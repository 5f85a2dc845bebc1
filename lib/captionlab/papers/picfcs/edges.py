"""A control graph's edges as matrices. `graph` is [graphs, nodes, 8], as `data.graphs.graph_array` makes it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from captionlab.data.graphs import ATTRIBUTE, RELATION


def edges(graph: Tensor) -> Tensor:
    """[graphs, 6, target, source] Object to attribute, subject to relation, relation to object, and their reverses."""
    role, nodes = graph[..., 0, None], graph.shape[1]
    before, after = (F.one_hot(graph[..., column].long(), nodes).float() for column in (2, 3))
    ahead = torch.stack([before * (role == ATTRIBUTE), before * (role == RELATION), (after * (role == RELATION)).mT], 1)
    return torch.cat([ahead, ahead.mT], 1)


def flow_matrix(six: Tensor) -> Tensor:
    """[graphs, target, source] Where attention can go in one step. Each column sums to 1, so that none is lost."""
    ways = six[:, :4].sum(1)  # along the edges, and back from an attribute to its object
    ways = ways + torch.diag_embed((ways.sum(1) == 0).float())
    return ways / ways.sum(1, keepdim=True)
