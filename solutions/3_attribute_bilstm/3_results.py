# %% Exercise 1
# Train a forward-only model with as many weights. Most weights grow with the square of the width, so start near the
# root of 2 times the width, and check the counts. A second control is two forward models of different seeds under the
# same choice rule, which tells direction from the gain of choosing between any two sentences.
from dataclasses import replace

both = lab.system("attribute_bilstm", "attribute_bilstm", ["attributes"])
width = round(both.model.options["width"] * 2**0.5)
wide = lab.system("attribute_lstm_wide", "attribute_bilstm", ["attributes"], backward=False, width=width)
for run in (both, wide):
    [record] = lab.run(replace(run, split="val"), seeds=1)
    print(f"{run.system}: {record.parameters:,} weights, CIDEr-D {record.scores['CIDEr-D']:.1f}")

# %% Exercise 2
# Compare the second and third lines with the first. The rule needs no new training, so its difference is free of the
# seeds' luck, and the attributes' is not. Replace `choice` alone, or the beam would change with it.
by_log = replace(both, system="attribute_bilstm_log", decoding=replace(both.decoding, choice="log"))
for run in (both, by_log, lab.system("bilstm", "attribute_bilstm")):
    [record] = lab.run(replace(run, split="val"), seeds=1)
    print(f"{run.system}: CIDEr-D {record.scores['CIDEr-D']:.1f}")
