# %% Exercise 1
# The rules count words and know no meanings, so "a very the dog" would fail and "a slowly under dog" would pass.
obedient = "a small brown dog chases a ball"
print(written_graph(obedient, {"dog", "ball"}).nodes)

# %% Exercise 2
# Rows 4 and 5 swap one attention for the other, so they show which is better and not what either adds.
pairs = {"roles": (2, 3), "flow attention": (4, 6), "node memory": (6, 7)}

# %% Exercise 3
# A model that obeys its graph spends words on each node, so a larger graph should give longer captions. Longer is not
# better: the model will name attributes that are not there.
usual = replace(lab.scored(full, "factual"), split="val")
larger = replace(usual.decoding, graph={**(usual.decoding.graph or {}), "objects": 3, "attributes": 2})
for run in (usual, replace(usual, system="picfcs_larger_graphs", decoding=larger)):
    [record] = lab.run(run, seeds=1)
    length = np.mean([len(text.split()) for text in record.predictions.values()])
    print(f"{run.decoding.graph}: {length:.1f} words, CIDEr-D {record.scores['CIDEr-D']:.1f}")

# %% Exercise 4
# An attribute node has its object's region, so that region appears once more for each attribute. Its copies take a
# larger share of the nodes' mean and of the attention. That is only a hint: in a graph of one object all nodes are
# alike, and any number of them look the same.
