# %% Exercise 1
# Eight nodes: three objects, three attributes and two relations. The objects' order is the caption's.
request = Graph({"A": box_a, "B": box_b, "C": box_c}, {"A": 2, "C": 1}, [("A", "B"), ("B", "C")])
print(request.nodes)


# %% Exercise 2
# A row of the matrix marks a node's neighbours, so its product with x is their sum, and its own sum is their number.
def neighbours_mean(matrix, x):
    return matrix @ x / matrix.sum(1, keepdim=True).clamp(min=1)


# %% Exercise 3
# Those that only list the objects. A relation needs a word between two phrases, and commas and joining words such as
# "and" or "plus" do not count.
for caption in scene.captions:
    print(caption.text, caption_graph(caption).nodes, sep="\n    ")
