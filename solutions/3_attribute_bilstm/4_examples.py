# %% Exercise 1
# The oracle reads the references to choose, which no captioner of a new photo can do. It is a ceiling for any rule of
# choice, and the better of two noisy scores would beat either even if both sentences were equally good.
from captionlab.metrics import evaluate

model, val = lab.trained(full), lab.dataset().val
rivals, references = rival_captions(model, val), dict(enumerate(photo.references for photo in val))
forward, backward = (
    evaluate(dict(enumerate(map(model.text, own))), references, model.language).statistics["CIDEr-D"]
    for own in zip(*rivals, strict=True)
)
back_wins = np.array([back.mean_probability >= ahead.mean_probability for ahead, back in rivals])
real, oracle = np.where(back_wins, backward, forward), np.maximum(backward, forward)
print(f"CIDEr-D is {real.mean():.1f} by the real rule, and {oracle.mean():.1f} by the oracle")

# %% Exercise 2
# A mean has no built-in taste for short sentences, as a product has. It can even favour long ones, if their extra words
# are easy, like "of" after "in front".
longer_by = np.array([len(back.words) - len(ahead.words) for ahead, back in rivals]) * np.where(back_wins, 1, -1)
print(f"The winner is longer {sum(longer_by > 0)} times and shorter {sum(longer_by < 0)} times, of {len(val)}.")
