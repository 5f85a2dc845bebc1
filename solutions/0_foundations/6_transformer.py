# %% Exercise 1
# The causal mask hides what is above the diagonal. Also hide what is two or more below it. With L such layers, a word
# can still be reached by the L before it, one hop a layer.
def window_mask(length):
    return causal_mask(length) + torch.full((length, length), -torch.inf).tril(-2)


# %% Exercise 2
# Under a causal mask, a new word changes no earlier key or value. So append its own, and ask with its one query.
def attend_with_cache(q, k, v, past_K, past_V):
    output, _ = attention(q, torch.cat([past_K, k]), torch.cat([past_V, v]))
    return output


# %% Exercise 3
# Each position can read its target from the next position's input, so the model learns to copy it. In writing there is
# no next position yet, so it has nothing to copy, and the captions fall apart. The contract tests of the library's
# models guard against this: they change a later word, and require that no earlier logit moves.
