# %% Exercise 1
# The 1 matters. Without it, the logarithm of an offset under 1 is negative, and near left would look like far right.
def signed(d):
    return d.sign() * d.abs().log1p()


# %% Exercise 2
# 65 for each head, whatever the width. A whole layer has tens of thousands or more, so the paper's own model and its
# control are all but the same size, while Up-Down with geometry is not.
def geometry_weights(layers, heads):
    return layers * heads * (64 + 1)


# %% Exercise 3
# The step from the first row to the second is the layer's, and that from the second to the third is the geometry's.
from dataclasses import replace

steps = {
    "up_down": {"layers": 0},
    "up_down_plain_layer": {"layers": 1, "geometry": "none"},
    "up_down_geometry": {"layers": 1},
}
runs = {
    name: photos.system(name, "geometric", ["detector"], decoder="up_down", **options)
    for name, options in steps.items()
}
records = {name: photos.run(replace(run, split="val")) for name, run in runs.items()}
print(measured(records, ["CIDEr-D"]).drop(columns="why a dash").round(1))

# %% Exercise 4
# Geometric attention only reweights the objects, and puts nothing about the boxes into their values. With two objects,
# that leaves one number for each object and head: how much it listens to the other. The decoder has to find the
# relation in that mixture. Coordinates hand it the positions themselves, and "left of" is one subtraction away.
