# %% Exercise 1
# Always saying the commonest predicate scores one over their number, however common it is.
def macro_accuracy(stated, true):
    right = pd.Series(np.array(stated) == np.array(true))
    return 100 * right.groupby(true).mean().mean()


# %% Exercise 2
# An easy photo, where every sample scores well, teaches nothing: only the differences within a photo count.
def advantages(rewards):
    baseline = (rewards.sum(1, keepdims=True) - rewards) / (rewards.shape[1] - 1)
    return rewards - baseline


# %% Exercise 3
# Compare the two gains, and trust only a large gap from one seed. Ten objects make 90 ordered pairs where four make 12,
# which gives geometry more to work on. More objects matter only where the detector finds more than four, so use real
# photos: the drawn scenes have at most three.
from dataclasses import replace

for name, options in {"up_down": {"decoder": "up_down", "layers": 0}, "geometric": {}}.items():
    usual = photos.system(name, "geometric", ["detector"], **options)
    more = photos.system(f"{name}_ten", "geometric", ["detector"], objects=10, **options)
    four, ten = (photos.run(replace(run, split="val"), seeds=1)[0].scores["CIDEr-D"] for run in (usual, more))
    print(f"{name}: CIDEr-D {four:.1f} with four objects, and {ten:.1f} with ten")

# %% Exercise 4
# It was taught the very measure that ranks it, quirks included, and the others were not. It has also trained for
# longer. Any of the others could be given the same second stage, so a win says nothing of its architecture. Rank it by
# other metrics too, and read its captions.
