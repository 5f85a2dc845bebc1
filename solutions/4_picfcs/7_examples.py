# %% Exercise 1
# Across is divided by the photo's width, and down by its height.
def to_fractions(box, size):
    (x, y, width, height), (across, down) = box, size
    return x / across, y / down, (x + width) / across, (y + height) / down


# %% Exercise 2
# Swapping subject and object should turn the word round, as from "left of" to "right of". The relation's own region is
# the same both ways, so the model can tell them apart only by the edges and by its objects' features.
def turned_round(graph):
    relations = [(thing, subject) for subject, thing in graph.relations]
    return Graph(dict(reversed(graph.objects.items())), graph.attributes, relations)


model = lab.trained(picfcs)
inputs = model.inputs([photos[number]])
request = automatic_graph(*detections(inputs), objects=2, attributes=0, scene=False)
print(model.describe(inputs, request), model.describe(inputs, turned_round(request)), sep="\n")

# %% Exercise 3
# Every object in training had a name, so the model has never seen "nothing" as an answer, and names something. A
# caption that follows your graph is therefore no evidence that the thing is there. Move the box if this corner is not
# empty.
model = lab.trained(picfcs)
corner = Graph({"corner": (0, 0, 0.1, 0.1)}, {"corner": 1})
show(graph_picture(photos[0], corner))
print(model.describe(photos[0], corner))
