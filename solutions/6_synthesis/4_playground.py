# %% Exercise 1
# With nothing that it knows in view, a model falls back on what was commonest in training. Look for people, dogs and
# clothes that are not there.
from collections import Counter


def common_words(captions):
    counts = Counter(word for text in captions for word in set(text.split()))
    return {word for word, count in counts.items() if count > len(captions) / 2}


coffee = open_photos()[3]
print(common_words([model.caption([coffee])[0] for model in models.values() if model.language == "en"]))


# %% Exercise 2
# Where the share is large, the map of the cells shows little of what the model read, however sharp it looks.
def other_rows(weights, cells):
    return weights[:, cells:].sum(1)


# %% Exercise 3
# They share the features and the weights, but each is a search of its own, and nothing makes them agree. Where they
# differ on what is there, the model is unsure. Where they agree, it may still be wrong.
photo = open_photos()[1]
for language, style in (("en", "factual"), ("ar", "factual"), ("en", "romantic"), ("en", "humorous")):
    print(language, style, *models["captionlab"].caption([photo], language=language, style=style))
