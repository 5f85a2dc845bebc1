# %% Exercise 1
# The step from the first row to the second is the layer's, and that from the second to the third is the geometry's.
from dataclasses import replace

steps = {
    "up_down": {"layers": 0},
    "up_down_plain_layer": {"layers": 1, "geometry": "none"},
    "up_down_geometry": {"layers": 1},
}
runs = {name: photos.system(name, "geometric", ["detector"], decoder="up_down", **own) for name, own in steps.items()}
found = {name: photos.run(replace(run, split="val")) for name, run in runs.items()}
print(measured(found, ["CIDEr-D"]).drop(columns="why a dash").round(1))

# %% Exercise 2
# Geometric attention only reweights the objects, and puts nothing about the boxes into their values. With two objects,
# that leaves one number for each object and head: how much it listens to the other. The decoder has to find the
# relation in that mixture. Coordinates hand it the positions themselves, and "left of" is one subtraction away.
