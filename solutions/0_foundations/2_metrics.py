# %% Exercise 1
# The reference has "the" twice, so two of the four count: p1 = 2/4. It has 6 words, so the penalty is exp(1 - 6/4).
# Without clipping p1 would be 1, and repeating one safe word would give a perfect precision.
clipped_bleu = 100 * math.exp(1 - 6 / 4) * 2 / 4

# %% Exercise 2
# These metrics count shared words, and know nothing of meaning. "Not" costs what any other extra word would, so "now"
# in its place gets the very same scores.
false_caption = "a dog not on the grass"

# %% Exercise 3
# An n-gram's weight is ln(photos / photos whose references have it). With one photo that is ln(1/1) = 0 for all of
# them, so every caption would score 0, however good. A refusal is more honest than that number.
