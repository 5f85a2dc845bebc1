# %% Exercise 1
# A term that one class alone types gets the greatest S, however rare it is.
def spread(p):
    return np.sqrt(np.sqrt(((p - p.mean(0)) ** 2).sum(0)) / p.sum(0))


# %% Exercise 2
# IWF is unchanged, since the same users have the term. But "weather" is now a larger share of the first class's words
# than of the second's, so it tells them apart and S is above zero.
keener = counts.copy()
keener[:2, 0] = 12
print(Stfiwf().fit(keener, ages).weights_.round(3))

# %% Exercise 3
# A held-out user's own label would have shaped the features: a term that only that user typed gets a high S because of
# it. The folds' predictions would then be made on features that new users will not have, and the SVM above would learn
# the wrong trust in them. If the test users were included, the accuracy itself would be tainted.
