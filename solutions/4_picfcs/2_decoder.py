# %% Exercise 1
# Each of the three terms adds up to 1, and so do the weights, so the result is an attention too.
def flow(m, alpha, s):
    return s[0] * alpha + s[1] * m @ alpha + s[2] * m @ m @ alpha


# %% Exercise 2
# A node that was not used has u = 0, and stays as it was whatever e and a are.
def update(x, u, e, a):
    return x * (1 - u[:, None] * e) + u[:, None] * a


# %% Exercise 3
# Nowhere. Before, the horse had no way out, so all attention drained into it. Now it goes round: man, relation, horse,
# relation, man, with visits to the attribute. Only the node memory and the end of the caption stop it.
# A column is one source, and lists where its attention goes. If each sums to 1, a move neither makes nor loses any.
# With rows that sum to 1, a node with two ways out would give all its attention to both.
circle = Graph(graph.objects, graph.attributes, [*graph.relations, ("horse", "man")])
[around] = flow_matrix(edges(torch.from_numpy(graph_array([circle]))))
for step in (20, 21):
    shares = around.matrix_power(step)[:, 0]
    print(f"step {step}:", ", ".join(f"{node} {share:.2f}" for node, share in zip(circle.nodes, shares, strict=True)))
