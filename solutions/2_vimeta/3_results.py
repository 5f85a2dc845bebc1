# %% Exercise 1
# Measure from the blind control, which earns its score with no photo. The concepts are a coarse summary of the
# embedding, so they can carry much of the gain by themselves and still add nothing beside it.
def on_validation(run):
    return lab.run(replace(run, split="val"), seeds=1)[0].scores["CIDEr-D"]


alone = lab.system("vimeta_concepts_alone", "vimeta", ["concepts"], encoders=["concepts"])
for run in (lab.system("blind", "nic", blind=True), alone, full):
    print(f"{run.system}: CIDEr-D {on_validation(run):.1f}")

# %% Exercise 2
# At a temperature of 1 the vector is nearly the same for every photo, so its encoder adds nearly a constant. The model
# should come to resemble "No concepts".
flat = lab.system("vimeta_flat", "vimeta", ["concepts"], temperature=1.0)
for run in (full, flat, no_concepts):
    print(f"{run.system}: CIDEr-D {on_validation(run):.1f}")
