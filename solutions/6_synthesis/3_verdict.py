# %% Exercise 1
# For each, the effect on this data with these backbones is unlikely to be of the reported size. That does not show the
# paper wrong on its own data, nor that there is no effect: for that, see where zero lies. Drawn scenes say nothing of
# any paper.
print(claims.query("covers_reported == 'no'")[["paper", "claim", "reported", "low", "high", "verdict"]].to_string())

# %% Exercise 2
# If the colours form bands, the features explain the spread; if the points climb within a colour, training does. The
# blind control is left out, since it uses no features. Each paper kept to its own features, so architecture and
# features are partly confounded.
from captionlab.report.page import show

board = leaderboard(lab.folder).query("system != 'blind'")
name = board["dataset"].mode()[0]
figure, axes = plt.subplots(figsize=(7, 4))
for features, own in board[board["dataset"] == name].groupby("features"):
    axes.scatter(own["minutes"], own["CIDEr-D"], label=features)
axes.set(title=name, xlabel="training minutes", ylabel="CIDEr-D")
axes.legend()
show(figure)
