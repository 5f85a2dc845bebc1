# %% Exercise 1
# Every word multiplies the product by a number below 1, so the product favours the shorter sentence, whatever it says.
# The mean does not fall with length.

# %% Exercise 2
# The log rule. One word can lower the mean probability of T words by at most 1 / T, but its logarithm has no floor.
# Below, the two rules choose different sentences.
for name, p in {"steady": [0.6, 0.6, 0.6, 0.6], "one bad word": [0.9, 0.9, 0.9, 0.001]}.items():
    print(f"{name}: mean {torch.tensor(p).mean():.2f}, mean log {torch.tensor(p).log().mean():.2f}")
