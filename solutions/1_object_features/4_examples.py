# %% Exercise 1
# The two ends come from the same two models. Whoever picks the examples picks the conclusion.
ranked = np.sort(d)
for_objects, for_baseline = ranked[-3:].mean(), ranked[:3].mean()
print(f"for objects {for_objects:+.1f}, for the baseline {for_baseline:+.1f}, over all photos {d.mean():+.1f}")


# %% Exercise 2
# Two seeds of one system differ by luck alone. The objects' table says something only as far as it is more lopsided
# than this one.
def wins_ties_losses(a, b):
    return int((a > b).sum()), int((a == b).sum()), int((a < b).sum())


one, other = lab.run(systems["Baseline"], seeds=2)
print("objects:", counts)
print("seeds:  ", wins_ties_losses(one.statistics["CIDEr-D"], other.statistics["CIDEr-D"]))

# %% Exercise 3
# Put your own file in `path`. A model knows only its training data's words: one that learned from the drawn scenes
# will see shapes in anything.
from captionlab.data.samples import open_photos

path = open_photos()[2]
print(lab.trained(systems["With objects"]).caption([path]))
