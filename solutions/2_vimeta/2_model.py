# %% Exercise 1
# The query and key matrices of its self-attention. They only make the scores, and a softmax over one score is 1
# whatever that is. Their gradients are therefore zero.
token = torch.randn(1, 1, 8)
attention.zero_grad()
attention(token, *attention.project(token))[0].sum().backward()
for name in ("query", "key", "value", "out"):
    print(f"{name}: the largest gradient is {getattr(attention, name).weight.grad.abs().max():.3f}")

# %% Exercise 2
# M is 3. Each decoder layer gains one cross-attention block, with its four matrices and its normalisation.
# Self-attention, the feed-forward block and the output layer stay as they were.
from captionlab.papers.vimeta.model import Vimeta

for encoders in (["concepts", "embedding"], ["concepts", "embedding", "cells"]):
    options = lab.system("mine", "vimeta", ["concepts"], encoders=encoders).model.options
    decoder = Vimeta(words=100, channels=32, centres=torch.randn(6, 32), **options).decoder
    print(f"M = {len(encoders)}: the decoder has {sum(weight.numel() for weight in decoder.parameters()):,} weights")
