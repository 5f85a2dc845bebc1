# %% Exercise 1
# The oracle reads the references to choose, which no captioner of a new photo can do. It is a ceiling for any rule of
# choice, and the better of two noisy scores would beat either even if both sentences were equally good.
by_the_rule = cider[np.arange(len(cider)), confidence.argmax(1)].mean()
by_the_oracle = cider.max(1).mean()

# %% Exercise 2
# Length moves scores by itself: BLEU has a penalty for short captions, and CIDEr-D one for any length unlike the
# references'. So look at lengths before you credit a gain to better sight.
mean_length = {
    name: np.mean([len(caption.split()) for caption in record.predictions.values()]) for name, record in records.items()
}

# %% Exercise 3
# A mean has no built-in taste for short sentences, as a product has. It can even favour long ones, if their extra words
# are easy, like "of" after "in front".
longer_by = []
for pair in rival_captions(lab.trained(full), lab.dataset().val):
    loser, winner = sorted(pair, key=lambda caption: caption.mean_probability)
    longer_by.append(len(winner.words) - len(loser.words))
longer_by = np.array(longer_by)
print(f"The winner is longer {sum(longer_by > 0)} times and shorter {sum(longer_by < 0)} times, of {len(longer_by)}.")
