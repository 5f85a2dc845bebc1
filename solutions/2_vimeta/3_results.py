# %% Exercise 1
# Measure from the blind control, which earns its score with no photo. The concepts are a coarse summary of the
# embedding, so they can carry much of the gain by themselves and still add nothing beside it.
def on_validation(run):
    return lab.run(replace(run, split="val"), seeds=1)[0].scores["CIDEr-D"]


alone = replace(lab.system("vimeta_concepts_alone", "vimeta", ["concepts"], encoders=["concepts"]), split="val")
for run in (lab.system("blind", "nic", blind=True), alone, full):
    print(f"{run.system}: CIDEr-D {on_validation(run):.1f}")

# %% Exercise 2
# At a high temperature the vector is nearly the same for every photo, so its encoder adds nearly a constant.
resembles = "No concepts"
flat = lab.system("vimeta_flat", "vimeta", ["concepts"], temperature=1.0)
for run in (full, flat, no_concepts):
    print(f"{run.system}: CIDEr-D {on_validation(run):.1f}")

# %% Exercise 3
# The encoder, the tokeniser and its affix rules, the vocabulary, the beam, the tuning and perhaps the split all differ.
# Their captions of the test photos would let us score all systems one way and pair them photo by photo. Only their
# code, run on our encoder, would leave the architecture as the one difference.
