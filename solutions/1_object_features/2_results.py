# %% Exercise 1
# Change one thing at a time: compare down a column for the object row, and along a row for the encoder. This downloads
# DINOv2-small. With one seed, take only a large difference seriously.
cider = {}
for name in (lab.features.encoder, "dinov2"):
    for run in (baseline, full):
        tried = replace(run, system=f"{run.system}_{name}", features=replace(run.features, encoder=name), split="val")
        cider[run.system, name] = lab.run(tried, seeds=1)[0].scores["CIDEr-D"]
print(pd.Series(cider).unstack().round(1))

# %% Exercise 2
# More epochs can help while the validation loss is still falling. Once it rises, they only fit the training captions.
# A flat end proves little, since the rate falls to zero there, so the longer run is the test.
longer = replace(full, system="longer", training=replace(full.training, epochs=2 * full.training.epochs))
for run in (full, longer):
    [record] = lab.run(replace(run, split="val"), seeds=1)
    print(f"{run.training.epochs} epochs: validation CIDEr-D {record.scores['CIDEr-D']:.1f}")

# %% Exercise 3
# The best of several noisy scores lies above their true mean, so the reported score would be partly luck, which new
# photos would not repeat. A system with more seeds, or noisier ones, would win with no merit. Choose on validation, or
# report the mean.
