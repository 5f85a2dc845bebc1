# %% Exercise 1
# Dividing the scores by a small temperature puts nearly all the probability on the likeliest word. So sampling turns
# into greedy decoding, and its score tends to the greedy one, not to the beam's.
for temperature in (1.0, 0.7, 0.3, None):
    run = replace(paper, system="cooled", split="val", decoding=Decoding(beam=1, temperature=temperature))
    print(f"{temperature or 'greedy'}: CIDEr-D {lab.run(run, seeds=1)[0].scores['CIDEr-D']:.1f}")

# %% Exercise 2
# If the row tells the model what the objects are, nouns and counts should lead. If articles and prepositions do, it is
# more likely a place to rest. Rare words are left out, since their means are noisy.
model, weighed = lab.trained(full), []
for one in lab.dataset().val[:100]:
    said, alphas = model.explain(one.path)
    weighed += [(word, alpha[-1]) for word, alpha in zip(said, alphas, strict=True)]
by_word = pd.DataFrame(weighed, columns=["word", "weight"]).groupby("word")["weight"].agg(["mean", "count"])
print(by_word.query("count >= 3").nlargest(10, "mean").round(3))
