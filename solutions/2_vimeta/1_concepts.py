# %% Exercise 1
# Look for what a strip's four scenes share. Clusters follow whatever varies most in the embedding, which need not be
# what captions talk about: they can split by shape only as far as the encoder tells shapes apart.
twelve = training_concepts(scenes, histograms, Concepts(count=12, method="kmeans"))
show(mosaics(strips(twelve, scenes.train), columns=3))

# %% Exercise 2
# A test photo's captions are the answers. A vector made from them hands their words to the model, so its score would
# rise with no better sight, and a new photo, which has no captions, could not be captioned at all.
