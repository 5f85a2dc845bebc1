# %% Exercise 1
# Each object has six numbers in place of seven, and the objects stay in the detector's order of confidence.
numbers_an_object = 6
objects_that_fit = 2048 // 6


# %% Exercise 2
# Equation 2, and a sort. A large, doubtful object can outrank a small, sure one.
def most_important_first(boxes, confidence):
    left, top, right, bottom = boxes.unbind(1)
    return (confidence * (right - left) * (bottom - top)).argsort(descending=True)


# %% Exercise 3
# W_b (W_a h + b_a) + b_b = (W_b W_a) h + (W_b b_a + b_b). The extra layer changes how the model learns, but not what
# it can compute.
weight = layer_b.weight @ layer_a.weight
bias = layer_b.weight @ layer_a.bias + layer_b.bias

# %% Exercise 4
# Each place in the row has weights of its own. After the swap, both objects' numbers meet other weights, so the output
# jumps, though the photo has hardly changed. Instead, pass every object through one shared layer, and append the
# results to the CNN's rows, with a mask on the padding. Attention then picks single objects, and their order no longer
# matters. The class needs an embedding, since class numbers are names and have no order.
embed_class, embed_box = torch.nn.Embedding(100, 6), torch.nn.Linear(5, 6)
box_and_score = torch.cat([detections["boxes"], detections["scores"][..., None]], -1)
rows = embed_class(detections["labels"].long()) + embed_box(box_and_score)
mask = detections["scores"] > 0
print("one row an object:", list(rows[mask].shape))
