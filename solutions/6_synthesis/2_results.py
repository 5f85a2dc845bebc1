# %% Exercise 1
# Plain words cannot cancel a styled one, so a long factual opening costs nothing.
def evidence_of(p):
    return (p[0] / p[1:].amax(0)).log().clamp(min=0).sum()


# %% Exercise 2
# Models write such captions, since each word is likely after the few before it.
untidy = ["a", "black", "dog", "and", "a", "black", "dog", "with"]

# %% Exercise 3
# At 0 the rule is off. More evidence forces more styled words, which the classifier rewards and which the one reference
# may not share. Choose the least evidence that gives the accuracy you need.
import matplotlib.pyplot as plt

figure, axes = plt.subplots(figsize=(5, 3.5))
for evidence in (0, 2, 6):
    run = replace(lab.scored(model, "romantic"), system=f"captionlab_evidence_{evidence}", split="val")
    [record] = lab.run(replace(run, decoding=replace(run.decoding, evidence=evidence)), seeds=1)
    accuracy = style_scores(lab, [record], "romantic")["style accuracy"]
    axes.plot(accuracy, record.scores["CIDEr-D"], "o", label=f"evidence = {evidence}")
axes.set(xlabel="style accuracy, %", ylabel="CIDEr-D")
axes.legend()
show(figure)

# %% Exercise 4
# Look for the right words in the wrong roles, a wrong count or colour, a guess at someone's sex or age, and a thing
# that is likely but absent. Each changes a word or two, so it costs about as much as a harmless synonym.
from captionlab.report.pictures import gallery

twenty = [photo.path for photo in lab.dataset().val[:20]]
show(gallery(twenty, {"English": lab.trained(model).caption(twenty, language="en", style="factual")}))
