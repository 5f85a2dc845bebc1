# %% Exercise 1
# With nothing that it knows in view, a model falls back on what was commonest in training. Count each word once a
# caption, and look for people, dogs and clothes that are not there.
from collections import Counter

coffee, rocket = open_photos()[3:]
written = [text for model in models.values() if model.language == "en" for text in model.caption([coffee, rocket])]
print(Counter(word for text in written for word in set(text.split())).most_common(10))

# %% Exercise 2
# They share the features and the weights, but each is a search of its own, and nothing makes them agree. Where they
# differ on what is there, the model is unsure. Where they agree, it may still be wrong.
photo = open_photos()[1]
for language, style in (("en", "factual"), ("ar", "factual"), ("en", "romantic"), ("en", "humorous")):
    print(language, style, *models["captionlab"].caption([photo], language=language, style=style))
