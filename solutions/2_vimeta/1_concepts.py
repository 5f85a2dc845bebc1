# %% Exercise 1
# The cosines are 0.6 and 0.8, since lengths do not count. Divided by 0.1 they are 6 and 8, and a softmax follows.
c_by_hand = torch.tensor([6.0, 8.0]).softmax(0).tolist()

# %% Exercise 2
# The clusters were found by distance in the squeezed space, and the vector goes by angle in the whole one. The two can
# disagree on a photo near a border. The temperature does not matter, since it keeps the order.
vectors = concept_vector(torch.from_numpy(embeddings), centres, 0.1)
agreement = np.mean(vectors.argmax(1).numpy() == example.members)

# %% Exercise 3
# Look for what a strip's four scenes share. Clusters follow whatever varies most in the embedding, which need not be
# what captions talk about: they can split by shape only as far as the encoder tells shapes apart.
twelve = Concepts(count=12, method="kmeans").find(scenes, histograms)
show(mosaics(strips(twelve, scenes.train), columns=3))

# %% Exercise 4
# A test photo's captions are the answers. A vector made from them hands their words to the model, so its score would
# rise with no better sight, and a new photo, which has no captions, could not be captioned at all.
