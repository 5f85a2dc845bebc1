# %% Exercise 1
# The references give the scale. If five endings cover far more of the model's captions than of people's, it has learned
# stock phrases, which satisfy the classifier as well as a real style would.
def ending_share(captions, top):
    endings = pd.Series([" ".join(text.split()[-3:]) for text in captions])
    return endings.value_counts(normalize=True).head(top).sum()


people = [photo.references[0].rstrip(" .") for photo in runs.scored_dataset(lab.scored(picfcs, "romantic")).test]
for name, texts in {"PICFCS": results["romantic"]["PICFCS"][0].predictions.values(), "references": people}.items():
    print(f"{name}: five endings cover {ending_share(texts, 5):.0%}")

# %% Exercise 2
# Half the votes, give or take 14 points. So a share has to be read against 50 and not against 25, and a small class
# can show only a large preference.
expected_share, half_width = 50, 100 * 1.96 * (0.5 * 0.5 / 50) ** 0.5

# %% Exercise 3
# With no length penalty, each word only lowers a caption's score, so the search ends as early as it can. The style is
# mostly in a closing phrase after the facts, and that is the part that gets dropped.
for penalty in (picfcs.decoding.length_penalty, 0):
    run = replace(lab.scored(picfcs, "romantic"), system="picfcs_penalty", split="val")
    [record] = lab.run(replace(run, decoding=replace(run.decoding, length_penalty=penalty)), seeds=1)
    length = np.mean([len(text.split()) for text in record.predictions.values()])
    accuracy = style_scores(lab, [record], "romantic")["style accuracy"]
    print(f"length_penalty={penalty}: {length:.1f} words, style accuracy {accuracy:.1f}")
