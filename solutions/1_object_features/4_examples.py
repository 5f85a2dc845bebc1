# %% Exercise 1
# Two seeds of one system differ by luck alone. The objects' table says something only as far as it is more lopsided
# than this one. `perform` is `lab.run` for one seed, without filing the record in the report.
from dataclasses import replace

from captionlab.experiments.runs import perform

one, other = (perform(replace(systems["Baseline"], seed=seed)) for seed in (0, 1))
luck = other.statistics["CIDEr-D"] - one.statistics["CIDEr-D"]
print("objects:", counts)
print("seeds:  ", {"better": int((luck > 0).sum()), "the same": int((luck == 0).sum()), "worse": int((luck < 0).sum())})

# %% Exercise 2
# Put your own file in `path`. A model knows only its training data's words: one that learned from the drawn scenes
# will see shapes in anything.
from captionlab.data.samples import open_photos

path = open_photos()[2]
print(lab.trained(systems["With objects"]).caption([path]))
