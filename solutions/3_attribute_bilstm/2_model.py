# %% Exercise 1
# Only the words are reversed. The backward model starts from <start> and stops at <end>, like any other.
backward_inputs = ["<start>", "runs", "dog", "a"]
backward_targets = ["runs", "dog", "a", "<end>"]

# %% Exercise 2
# Every word multiplies the product by a number below 1, so it favours the shorter sentence, whatever that says. One
# word can lower the mean of T by at most 1 / T, so the mean forgives a bad one. A logarithm has no floor.
rules = {"product": torch.prod, "mean": torch.mean, "mean log": lambda p: p.log().mean()}
winners = {}
for name, rule in rules.items():
    scores = {sentence: rule(torch.tensor(p)) for sentence, p in sentences.items()}
    winners[name] = max(scores, key=scores.get)

# %% Exercise 3
# The memory must hold which attributes have been said, since the input never changes. The attributes cannot tell the
# two apart: pooling has dropped where things are. Only the image vector can, or else the habits of the language.
