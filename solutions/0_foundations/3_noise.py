# %% Exercise 1
# More seeds shrink only the noise that is new with each seed, and they shrink Student's t. They do nothing about the
# choice of test photos. So they help most where the spread between seeds is the greater part of the noise.
for spread in rates.columns:
    three, ten = (simulate(4, spread, seeds=seeds, trials=trials).supported for seeds in (3, 10))
    print(f"spread {spread}: a true 4 points is found {three:.0%} of the time with 3 seeds, and {ten:.0%} with 10")

# %% Exercise 2
# Read off where each line first reaches 80%. Five times the photos divide their noise by the root of 5, and leave the
# seeds' spread as it was. Where that spread is large, a larger test set buys little.
for spread in rates.columns:
    power = {effect: simulate(effect, spread, images=5000, trials=trials).supported for effect in (1, 2, 3, 4, 6)}
    print(f"spread {spread}:", ", ".join(f"{effect} points {share:.0%}" for effect, share in power.items()))
