# %% Exercise 1
# With no length penalty, each word only lowers a caption's score, so the search ends as early as it can. The style is
# mostly in a closing phrase after the facts, and that is the part that gets dropped.
for penalty in (picfcs.decoding.length_penalty, 0):
    run = replace(lab.scored(picfcs, "romantic"), system="picfcs_penalty", split="val")
    [record] = lab.run(replace(run, decoding=replace(run.decoding, length_penalty=penalty)), seeds=1)
    length = np.mean([len(text.split()) for text in record.predictions.values()])
    accuracy = style_scores(lab, [record], "romantic")["style accuracy"]
    print(f"length_penalty={penalty}: {length:.1f} words, style accuracy {accuracy:.1f}")

# %% Exercise 2
# The references give the scale. If five endings cover far more of the model's captions than of people's, it has learned
# stock phrases, which satisfy the classifier as well as a real style would.
from captionlab.data.text.tokens import tokenize

people = [photo.references[0] for photo in runs.scored_dataset(lab.scored(picfcs, "romantic")).test]
for name, texts in {"PICFCS": results["romantic"]["PICFCS"][0].predictions.values(), "references": people}.items():
    five = pd.Series([" ".join(tokenize(text)[-3:]) for text in texts]).value_counts(normalize=True).head(5)
    print(f"{name}: {five.sum():.0%} end in one of {list(five.index)}")
