# %% Exercise 1
# Zero decides first, and the claimed size only splits the intervals that hold zero.
def verdict_of(low, high, claimed):
    if low > 0:
        return "supported"
    if high < 0:
        return "contradicted"
    return "smaller than claimed" if high < claimed else "inconclusive"


# %% Exercise 2
# For 17 claims it is about a third. So trust a lone interval that barely clears zero less than one that is far from it.
def false_support(count):
    return 1 - 0.975**count


# %% Exercise 3
# For each, the effect on this data with these backbones is unlikely to be of the reported size. That does not show the
# paper wrong on its own data, nor that there is no effect: for that, see where zero lies. Drawn scenes say nothing of
# any paper.
print(claims.query("covers_reported == 'no'")[["paper", "claim", "reported", "low", "high", "verdict"]].to_string())

# %% Exercise 4
# If the colours form bands, the features explain the spread; if the points climb within a colour, training does. The
# blind control is left out, since it uses no features. Each paper kept to its own features, so architecture and
# features are partly confounded.
import matplotlib.pyplot as plt

from captionlab.report.page import show

board = leaderboard(lab.folder).query("system != 'blind'")
name = board["dataset"].mode()[0]
figure, axes = plt.subplots(figsize=(7, 4))
for features, systems in board[board["dataset"] == name].groupby("features"):
    axes.scatter(systems["minutes"], systems["CIDEr-D"], label=features)
axes.set(title=name, xlabel="training minutes", ylabel="CIDEr-D")
axes.legend()
show(figure)
