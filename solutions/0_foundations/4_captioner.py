# %% Exercise 1
# It is the exponential of the loss that we already have. A model that knows nothing has a perplexity of V.
def perplexity(logits, targets):
    return cross_entropy(logits, targets).exp()


# %% Exercise 2
# Teacher forcing gives every factor of the product in one pass. The loss is minus their mean, so undo the mean.
def log_probability(features, caption):
    inputs, targets = teacher_forcing([caption])
    logits, _ = model(inputs, model.start(features[None]))
    return -cross_entropy(logits, targets) * targets.numel()


# %% Exercise 3
# The answer would be in the input, so the model would learn to copy, and the loss would fall to nearly zero with no use
# of the picture. In writing it would repeat whatever token it had last read. A loss that is too good to be true is the
# usual sign of such a leak.
