"""Paper 4's equations, against loops written from them."""

import torch

from captionlab.data.graphs import Graph, graph_array
from captionlab.models.layers.factored import Factored
from captionlab.models.layers.packing import Groups, Tokens
from captionlab.papers.picfcs.edges import edges, flow_matrix
from captionlab.papers.picfcs.model import GraphEncoder, NodeMemory, Picfcs

BOX = (0.1, 0.2, 0.6, 0.9)
GRAPH = Graph({"man": BOX, "horse": (0.3, 0.3, 1.0, 1.0)}, {"man": 2}, [("man", "horse")])
ARRAY = torch.from_numpy(graph_array([GRAPH]))  # man, two attributes, horse, the relation
SENDERS = [{1: [0], 2: [0]}, {4: [0]}, {3: [4]}, {0: [1, 2]}, {0: [4]}, {4: [3]}]


def test_the_graph_convolution_is_equation_2():
    encoder, v = GraphEncoder(6, 4, roles=False, layers=1, dropout=0), torch.randn(1, 5, 6)
    [x], (own, *by_edge) = encoder.project(v), encoder.layers[0].weight.chunk(7, 1)
    expected = [
        own @ x[i] + sum(w @ x[senders[i]].mean(0) for w, senders in zip(by_edge, SENDERS, strict=True) if i in senders)
        for i in range(5)
    ]
    torch.testing.assert_close(encoder(v, ARRAY, edges(ARRAY))[0], torch.stack(expected).relu())


def test_roles_tell_apart_nodes_that_share_a_region():
    v = torch.randn(6).expand(1, 5, 6)
    with_roles, without = (GraphEncoder(6, 32, roles, 0, 0)(v, ARRAY, edges(ARRAY))[0, :3] for roles in (True, False))
    assert (len(with_roles.unique(dim=0)), len(without.unique(dim=0))) == (3, 1)


def test_flow_follows_the_edges_and_loses_nothing():
    third = 1 / 3
    expected = [[0, 1, 1, 0, 0], [third, 0, 0, 0, 0], [third, 0, 0, 0, 0], [0, 0, 0, 1, 1], [third, 0, 0, 0, 0]]
    torch.testing.assert_close(flow_matrix(edges(ARRAY))[0], torch.tensor(expected))


def test_the_memory_erases_and_adds_only_where_attention_was():
    memory, h, x = NodeMemory(4, 3), torch.randn(1, 4), torch.randn(1, 2, 4)
    [after], u = memory(h, x, torch.tensor([[1.0, 0.0]])), memory.sentinel(h)[0]
    erased = x[0, 0] * (1 - u * memory.erase(h, x)[0, 0].sigmoid())
    torch.testing.assert_close(after, torch.stack([erased + u * memory.add(h, x)[0, 0], x[0, 1]]))


def test_each_style_has_its_own_factor():
    layer, x = Factored(3, 2), torch.randn(3, 3)
    for weight in layer.parameters():
        weight.data.normal_()
    for style, found in enumerate(layer(x, torch.arange(3.0))):
        s = layer.s + (layer.style_factors[style - 1] if style else 0)
        gates = [v @ s[gate] @ layer.u[gate] for gate, v in enumerate(layer.v(x[style, None])[0].chunk(4))]
        torch.testing.assert_close(found, torch.cat(gates), atol=1e-4, rtol=1e-4)


def test_padding_changes_nothing_and_gets_no_attention():
    model, only = Picfcs(9, 6, width=8, inner=4).eval(), Groups.of(torch.tensor([0]), 1)
    memory, results = model.encode({"grid": torch.randn(1, 4, 6), "pooled": torch.randn(1, 6)}), []
    for graph in (ARRAY, torch.cat([ARRAY, torch.zeros(1, 3, 8)], 1)):
        state = model.begin(memory, only, {"graph": graph, "voice": torch.zeros(1)})
        results.append(model(Tokens(torch.tensor([0, 4, 5]), [1, 1, 1], only), memory, state))
    torch.testing.assert_close(results[0][0], results[1][0])
    torch.testing.assert_close(results[1][1]["attention"][0, :5].sum(), torch.tensor(1.0))
