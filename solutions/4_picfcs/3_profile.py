# %% Exercise 1
# It rises from zero. IWF is unchanged, since the same users have the term. But "weather" is now a larger share of the
# first class's words than of the second's, so it tells them apart and S is above zero.
keener = counts.copy()
keener[:2, 0] = 6
print("before:", weights.round(3), "after:", Stfiwf().fit(keener, [1, 1, 2, 2]).weights_.round(3))

# %% Exercise 2
# A held-out user's own label would have shaped the features: a term that only that user typed gets a high S because of
# it. The folds' predictions would then be made on features that new users will not have, and the SVM above would learn
# the wrong trust in them. If the test users were included, the accuracy itself would be tainted.
