# %% Exercise 1
# Swapping subject and object should turn the word round, as from "left of" to "right of". The relation's own region is
# the same both ways, so the model can tell them apart only by the edges and by its objects' features.
model = lab.trained(picfcs)
seen = max((model.inputs([photo]) for photo in photos), key=lambda one: len(detections(one)[0]))
halves = [(0, 0, 0.5, 1), (0.5, 0, 1, 1)]  # for a picture with fewer than two detections
a, b, *_ = [box for _, box in detections(seen)[0]] + halves
for first, second in ((a, b), (b, a)):
    print(model.describe(seen, Graph({"subject": first, "object": second}, relations=[("subject", "object")])))

# %% Exercise 2
# Every object in training had a name, so the model has never seen "nothing" as an answer, and names something. A
# caption that follows your graph is therefore no evidence that the thing is there. Move the box if this corner is not
# empty.
from captionlab.report.page import show

corner = Graph({"corner": (0, 0, 0.1, 0.1)}, {"corner": 1})
show(graph_picture(photos[0], corner))
print(model.describe(photos[0], corner))
