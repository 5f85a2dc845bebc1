# %% Exercise 1
# Set the difference in score against the difference in minutes. Only the decoder's layers grow, and the output layer
# costs the same, so time does not grow in proportion. One seed can show only a large gain.
layers = recipe.model.options["layers"]
depths = {layers: recipe, 2: variant("two_layers", layers=2), 3: variant("three_layers", layers=3)}
for depth, system in sorted(depths.items()):
    [record] = lab.run(lab.scored(system, "factual"), seeds=1)
    print(f"{depth} layer(s): English CIDEr-D {record.scores['CIDEr-D']:.1f} in {record.minutes:.1f} minutes")

# %% Exercise 2
# Flickr8k's dev photos are FlickrStyle's test photos, and this model is scored there. Choosing on them would fit the
# recipe to its own test, even through their factual captions. So it validates on photos withheld from training.
