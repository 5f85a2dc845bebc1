# %% Exercise 1
# No reference has "the" more than once, so one of the four counts: p1 = 1/4. The nearest reference has 6 words, so the
# penalty is exp(1 - 6/4). Without clipping p1 would be 1, and repeating one safe word would give a perfect precision.
from math import exp

print("by hand:", 100 * exp(1 - 6 / 4) / 4)
print("library:", score({"photo": "the the the the"}, {"photo": references}, metrics=["bleu"])["BLEU-1"])

# %% Exercise 2
# An n-gram's weight is ln(photos / photos whose references have it). With one photo that is ln(1/1) = 0 for all of
# them, so every caption would score 0, however good. A refusal is more honest than that number.

# %% Exercise 3
# These metrics count shared words, and know nothing of meaning. "Not" costs what any other extra word would: one
# unigram, and the longer n-grams that it breaks. So "now" in its place gets the very same scores.
for text in ("a dog on the grass", "a dog not on the grass", "a dog now on the grass"):
    own = evaluate({"dog": text, **others}, corpus).statistics
    scores = {"BLEU-1": bleu(own, 1), "BLEU-4": bleu(own, 4), "ROUGE-L": own["ROUGE-L"], "CIDEr-D": own["CIDEr-D"]}
    print(f"{text:24}", ", ".join(f"{name} {column[0]:.1f}" for name, column in scores.items()))
