# %% Exercise 1
# Only words that the training split has can be gained, so some of val stays unknown. A word seen once is also hard to
# learn. In a profile whose min_count is already 1, nothing changes.
data = lab.dataset()
train, val = (
    [spelled_words(text, data.language) for photo in split for text in photo.references]
    for split in (data.train, data.val)
)
for min_count in (lab.data.min_count, 1):
    known = set(Vocabulary.fit(train, min_count, lab.data.max_vocabulary).words)
    unknown = np.mean([word not in known for caption in val for word in caption])
    print(f"min_count={min_count}: {len(known):,} words, and {unknown:.2%} of val is unknown")

# %% Exercise 2
# The test captions would decide which words the model may write: a word that is rare in training could get in because
# the test needs it. The unknown share of val and test would also look smaller than it will be on new photos. Whatever
# is fitted, however simple, must be fitted without the data that scores it.

# %% Exercise 3
# Arabic joins the article, conjunctions, some prepositions and pronouns to a word, and adjectives agree in gender and
# number. One English word thus has many Arabic forms, each rarer, and captions have fewer words. The scenes' templates
# show little of this, and real captions much more.
for name in ("scenes", "scenes_arabic") if lab.drawn else ("flickr8k", "flickr8k_arabic"):
    data = load_dataset(name, lab.data.photos)
    text = [word for photo in data.train for one in photo.references for word in spelled_words(one, data.language)]
    sizes = [len(text) // 8, len(text) // 2, len(text)]
    print(name, ", ".join(f"{len(set(text[:size])):,} different in {size:,} words" for size in sizes))
