# %% Exercise 1
# Mask the scores, not the weights: the exponential of minus infinity is 0, and the rest still sum to 1.
def masked_softmax(e, mask):
    return e.masked_fill(~mask, -torch.inf).softmax(1)


# %% Exercise 2
# It is the exponential of the entropy: 1 for a look at one cell, and N for an even look at all.
def effective_rows(alpha):
    return torch.exp(-torch.xlogy(alpha, alpha).sum(-1))


for word, count in zip(words, effective_rows(alphas[0]), strict=False):
    print(f"{word:10} {count:.1f}")

# %% Exercise 3
# The rows become a set: shuffling the cells changes nothing. Colours and shapes survive, since they are within a cell.
# "Above", "below", "left" and "right" do not, beyond what can be guessed from how a cell's border cuts a shape. A real
# CNN's rows do carry some of their position, which is why captioners of photos often get by without a code for it.
