# %% Exercise 1
# Some weights grow with the square of the width and some with the width, so the answer lies between 1.41 and 2 times
# it. A second control is two forward models of different seeds under the same choice rule, which tells direction from
# the gain of choosing between any two sentences.
def weights(width):
    return 21 * width**2 + 2 * 2500 * width


fair_width = min(range(400), key=lambda width: abs(weights(width) - 2 * weights(192)))

# %% Exercise 2
# Compare the second and third lines with the first. The rule needs no new training, so its difference is free of the
# seeds' luck, and the attributes' is not.
by_log = replace(both, system="attribute_bilstm_log", split="val", decoding=replace(both.decoding, choice="log"))
for run in (both, by_log, lab.system("bilstm", "attribute_bilstm")):
    [record] = lab.run(replace(run, split="val"), seeds=1)
    print(f"{run.system}: CIDEr-D {record.scores['CIDEr-D']:.1f}")

# %% Exercise 3
# The paper's comparison mixes them. Our SSD learns from the captioner's own training photos, so our ablation is nearer
# to the architecture alone, though the boxes are still labels that the other systems never get. A gain that came from
# the extra photos would not show here.
