# %% Exercise 1
# A sample is pushed up only if it beats what the model would write at test time.
def greedy_advantages(rewards, greedy_rewards):
    return (rewards - greedy_rewards[:, None]).flatten()


# %% Exercise 2
# The baseline drops out: it multiplies the sum of p(w) (one-hot(w) - p), which is p - p.
def exact_gradient(p, r, b):
    return (p * (r - b)) @ (torch.eye(len(p)) - p)


# %% Exercise 3
# The one word "a". Every picture's references have it, so its precision is perfect, and any other word can only lower
# that. A model finds whatever a reward fails to rule out. The D in CIDEr-D stands for its defences against this: it
# clips repeats, and has a penalty for a wrong length.
