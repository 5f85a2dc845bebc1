# %% Exercise 1
# Each system's variance includes how much easier some photos are than others. In a difference on the same photo, that
# cancels. So two systems' own intervals may overlap while their difference is clear.
V_unpaired = a.mean(0).var(ddof=1) / m + b.mean(0).var(ddof=1) / m


# %% Exercise 2
# An interval above zero supports the claim even if it is below the reported size, which the report then says too.
def verdict(low, high, reported):
    if low > 0:
        return "supported"
    if high < 0:
        return "contradicted"
    return "smaller than claimed" if high < reported else "inconclusive"


# %% Exercise 3
# More seeds shrink only the noise that is new with each seed, and they shrink Student's t. They do nothing about the
# choice of test photos. So they help most where the spread between seeds is the greater part of the noise.
for spread in rates.columns:
    three, ten = (simulate(4, spread, seeds=seeds, trials=trials).supported for seeds in (3, 10))
    print(f"spread {spread}: a true 4 points is found {three:.0%} of the time with 3 seeds, and {ten:.0%} with 10")

# %% Exercise 4
# Read off where each line first reaches 80%. Five times the photos divide their noise by the root of 5, and leave the
# seeds' spread as it was. Where that spread is large, a larger test set buys little.
for spread in rates.columns:
    power = {effect: simulate(effect, spread, images=5000, trials=trials).supported for effect in (1, 2, 3, 4, 6)}
    print(f"spread {spread}:", ", ".join(f"{effect} points {share:.0%}" for effect, share in power.items()))
