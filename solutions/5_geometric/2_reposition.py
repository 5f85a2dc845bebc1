# %% Exercise 1
# A photo's relations share its objects, boxes and pixels, and one often implies another: "A above B" gives "B under A".
# With some in training and some in test, a model could score by remembering the photo.

# %% Exercise 2
# It puts the ceiling below 100%. The two examples have the same input and different answers, and a model gives one
# answer to both, so one is counted wrong though it is true. The best possible model gives each input its commonest
# label. Compare systems with one another, and not with 100.
