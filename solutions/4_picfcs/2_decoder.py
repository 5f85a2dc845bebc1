# %% Exercise 1
# Nowhere. Before, the horse had no way out, so all attention drained into it. Now it goes round: man, relation, horse,
# relation, man, with visits to the attribute. Only the node memory and the end of the caption stop it.
circle = Graph(graph.objects, graph.attributes, [*graph.relations, ("horse", "man")])
[flow] = flow_matrix(edges(torch.from_numpy(graph_array([circle]))))
for step in (20, 21):
    shares = flow.matrix_power(step)[:, 0]
    print(f"step {step}:", ", ".join(f"{node} {share:.2f}" for node, share in zip(circle.nodes, shares, strict=True)))

# %% Exercise 2
# A column is one source, and lists where its attention goes. If each sums to 1, a step moves attention and neither
# makes nor loses any. With rows that sum to 1, each node would take the mean of its sources, and a node with two ways
# out would give all its attention to both.
