# %% Exercise 1
# With a small share, the first value lingers for about 1 / share steps. So the library forgets faster at first.
def moving_average(values, share):
    means = [values[0]]
    for value in values[1:]:
        means.append((1 - share) * means[-1] + share * value)
    return means


# %% Exercise 2
# Attention takes a weighted mean of the rows, and a mean has no order.
# What a cell knows of its place is in its features.
def some_cells(grid, keep):
    return grid[torch.randperm(len(grid))[:keep]]


# %% Exercise 3
# Set the difference in score against the difference in minutes. Only the decoder's layers grow, and the output layer
# costs the same, so time does not grow in proportion. One seed can show only a large gain.
layers = recipe.model.options["layers"]
depths = {layers: recipe, 2: variant("two_layers", layers=2), 3: variant("three_layers", layers=3)}
for depth, system in sorted(depths.items()):
    [record] = lab.run(lab.scored(system, "factual"), seeds=1)
    print(f"{depth} layer(s): English CIDEr-D {record.scores['CIDEr-D']:.1f} in {record.minutes:.1f} minutes")

# %% Exercise 4
# Flickr8k's dev photos are FlickrStyle's test photos, and this model is scored there. Choosing on them would fit the
# recipe to its own test, even through their factual captions. So it validates on photos withheld from training.
