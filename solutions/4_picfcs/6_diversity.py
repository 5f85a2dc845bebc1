# %% Exercise 1
# Three copies of L different words have L different words in 3L, so Div-1 is a third whatever L is. Real captions
# repeat small words such as "a" and "the", within and between them. The longer they are, the more of their words are
# repeats, so Div-1 also measures shortness.
for text in ("one dog", "one brown dog runs across wet green grass"):
    print(f"{div_n({'photo': [text] * 3}, 1):.1f} for three of {text!r}")

# %% Exercise 2
# Ask whether the five say different true things. Other wordings of one fact, and different mistakes, both raise the
# scores without being of use to a reader.
from captionlab.papers.picfcs.control import five_captions
from captionlab.report.page import show
from captionlab.report.pictures import gallery

photo = lab.dataset().val[0]
show(gallery([photo.path], {"a reference": photo.references[:1]}))
for name, (system, how, _) in ways.items():
    print(name, *five_captions(replace(lab.scored(system, "factual"), split="val"), how)[photo.name], sep="\n    ")
