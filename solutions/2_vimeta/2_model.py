# %% Exercise 1
# The query and key layers only make the scores, and a softmax over one score is 1 whatever that is. Their gradients are
# therefore zero.
attention(token, *attention.project(token))[0].sum().backward()
idle = {name for name, layer in attention.named_children() if layer.weight.grad.abs().max() < 1e-6}

# %% Exercise 2
# Each decoder layer gains one cross-attention block: four dense layers and a normalisation. Self-attention, the
# feed-forward block and the output layer stay as they were.
gained = 4 * (8 * 8 + 8) + 2 * 8


# %% Exercise 3
# The caption is the same, and its precision doubles. Scores under different preprocessing cannot be compared.
def matched_share(caption, reference):
    return sum(word in reference.split() for word in caption.split()) / len(caption.split())


share_as_written = matched_share(written, reference)
share_stripped = matched_share(strip_affixes(written), strip_affixes(reference))
