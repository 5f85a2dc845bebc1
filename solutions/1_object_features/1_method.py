# %% Exercise 1
# Each object has six numbers in place of seven, and the objects stay in the detector's order of confidence.
plain = object_row(**found, length=6 * (count + 1), importance=False)
print(pd.DataFrame(plain.view(-1, 6).numpy(), columns=["x", "y", "w", "h", "class", "confidence"]).round(3))

# %% Exercise 2
# Each place in the row has weights of its own. After the swap, both objects' seven numbers meet other weights, so the
# output jumps, though the photo has hardly changed. The layer must also learn what an object means once for each place.

# %% Exercise 3
# Pass every object through one shared layer, and append the results to the CNN's rows, with a mask on the padding.
# Attention then picks single objects, and their order no longer matters. The class needs an embedding, since class
# numbers are names and have no order.
width, real = 16, found["scores"] > 0
of_class, of_box = torch.nn.Embedding(100, width), torch.nn.Linear(5, width)
rows = of_class(found["labels"].long()) + of_box(torch.cat([found["boxes"], found["scores"][..., None]], -1))
print("one row an object:", tuple(rows[real].shape))
