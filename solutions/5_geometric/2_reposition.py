# %% Exercise 1
# One rare predicate shrinks the whole set, which is why the builder keeps to nine.
def kept(predicates):
    counts = Counter(predicates)
    return len(counts) * min(counts.values())


# %% Exercise 2
# Two examples with the same input and different answers cannot both be counted right, though both are true. So compare
# systems with one another, and not with 100.
def ceiling(examples):
    best = {}
    for (pair, _), count in Counter(examples).items():
        best[pair] = max(best.get(pair, 0), count)
    return sum(best.values()) / len(examples)


# %% Exercise 3
# A photo's relations share its objects, boxes and pixels, and one often implies another: "A above B" gives "B under A".
# With some in training and some in test, a model could score by remembering the photo.
