# %% Exercise 1
# There are seven nodes: three objects, two attributes and two relations. All six matrices grow, and four gain an edge:
# subject to relation, relation to object, and their transposes. The two for attributes gain none.
third = scene.captions[0].phrases[2].boxes[0]
larger = Graph({**graph.objects, "C": third}, graph.attributes, [*graph.relations, ("B", "C")])
print(larger.nodes)
print("edges of each kind before:", six.sum((1, 2)).tolist())
print("edges of each kind after: ", edges(torch.from_numpy(graph_array([larger])))[0].sum((1, 2)).tolist())

# %% Exercise 2
# Those that only list the objects. A relation needs a word between two phrases, and commas and joining words such as
# "and" or "plus" do not count.
for one in scene.captions:
    print(one.text, caption_graph(one).nodes, sep="\n    ")
