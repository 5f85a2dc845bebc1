# %% Exercise 1
# A penalty of 0 ranks by the log-probability, and one of 1 by its mean for a token.
def best_with_penalty(finished, penalty):
    _, words = max(finished, key=lambda caption: caption[0] / len(caption[1]) ** penalty)
    return words


# %% Exercise 2
# Go down from the likeliest word, and stop once enough is held. The set is small where the model is sure, and large
# where it is not, which a fixed number of words would not be.
def nucleus(log_p, top_p):
    words, held = set(), 0.0
    for word in sorted(log_p, key=log_p.get, reverse=True):
        if held < top_p:
            words.add(word)
            held += math.exp(log_p[word])
    return words


# %% Exercise 3
# Give it three first words, of which only the least likely has a sure second. A beam of 2 drops that word at the first
# step. The same trick beats any width, so only a beam that holds every beginning, up to V ** T, is sure.
AFTER = {
    "<start>": {"a": 0.4, "the": 0.35, "two": 0.25},
    "a": {"star": 0.5, "heart": 0.5},
    "the": {"star": 0.5, "heart": 0.5},
    "two": {"stars": 1.0},
}
for width in (2, 3):
    total, words = beam_search(toy, width)[0][0]
    print(width, words, f"{math.exp(total):.2f}")
