# %% Exercise 1
# Pool the words first: the share is of all the text, however it is cut into captions.
def unknown_share(vocabulary, captions):
    return np.mean([word not in vocabulary.words for words in captions for word in words])


# %% Exercise 2
# The rarest words go. A model could hardly have learned them from so few uses, but it now can never write them.
lost_words = set(vocabulary.words) - set(Vocabulary.fit(training_captions, min_count=10, max_words=1000).words)
print(lost_words)

# %% Exercise 3
# The test captions would decide which words the model may write: a word that is rare in training could get in because
# the test needs it. The unknown share of val and test would also look smaller than it will be on new photos. Whatever
# is fitted, however simple, must be fitted without the data that scores it.

# %% Exercise 4
# Arabic joins the article, conjunctions, some prepositions and pronouns to a word, and adjectives agree in gender and
# number. One English word thus has many Arabic forms, each rarer, and captions have fewer words. The scenes' templates
# show little of this, and real captions much more.
for name in ("scenes", "scenes_arabic") if lab.drawn else ("flickr8k", "flickr8k_arabic"):
    data = load_dataset(name, lab.data.photos)
    text = [word for photo in data.train for one in photo.references for word in spelled_words(one, data.language)]
    sizes = [len(text) // 8, len(text) // 2, len(text)]
    print(name, ", ".join(f"{len(set(text[:size])):,} different in {size:,} words" for size in sizes))
