# %% Exercise 1
# The baseline was 46 / 1.1504, or about 40, so the gain was about 6 points.
points = 46.0 - 46.0 / 1.1504

# %% Exercise 2
# More epochs can help while the validation loss is still falling. Once it rises, they only fit the training captions.
# A flat end proves little, since the rate falls to zero there, so the longer run is the test.
twice = replace(full.training, epochs=2 * full.training.epochs)
longer = replace(full, system="longer", split="val", training=twice)
for run in (replace(full, split="val"), longer):
    [record] = lab.run(run, seeds=1)
    print(f"{run.training.epochs} epochs: validation CIDEr-D {record.scores['CIDEr-D']:.1f}")

# %% Exercise 3
# The best of several noisy scores lies above their true mean, so a system with more seeds, or noisier ones, would win
# with no merit. Choose on validation, or report the mean.
all_unlucky = 0.5**3
mean_of_the_best = 50 * all_unlucky + 52 * (1 - all_unlucky)
flattery = mean_of_the_best - 51

# %% Exercise 4
# Change one thing at a time: compare down a column for the object row, and along a row for the encoder. This downloads
# DINOv2-small. With one seed, take only a large difference seriously.
cider = {}
for name in (lab.features.encoder, "dinov2"):
    for run in (baseline, full):
        tried = replace(run, system=f"{run.system}_{name}", features=replace(run.features, encoder=name), split="val")
        cider[run.system, name] = lab.run(tried, seeds=1)[0].scores["CIDEr-D"]
print(pd.Series(cider).unstack().round(1))
