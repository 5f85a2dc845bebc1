# %% Exercise 1
# Small risks multiply. As the temperature falls, sampling turns into greedy decoding, so its score tends to the greedy
# one, and not to the beam's. The loop shows that on the trained model.
same_at_temperature_1 = 0.8**10
same_at_temperature_half = (0.8**2 / (0.8**2 + 0.2**2)) ** 10
for temperature in (1.0, 0.5, None):
    run = replace(paper, system="cooled", split="val", decoding=Decoding(beam=1, temperature=temperature))
    print(f"{temperature or 'greedy'}: CIDEr-D {lab.run(run, seeds=1)[0].scores['CIDEr-D']:.1f}")


# %% Exercise 2
# If the row tells the model what the objects are, nouns and counts should lead. If articles and prepositions do, it is
# more likely a place to rest. One caption settles nothing: pool the words of many validation photos.
def object_weight_by_word(words, weights):
    return pd.Series([alpha[-1] for alpha in weights], index=words).groupby(level=0).mean().to_dict()


print(object_weight_by_word(words, weights))
