# %% Exercise 1
# Real captions repeat small words such as "a" and "the". The longer they are, the more of their words are repeats, so
# Div-1 also measures shortness.
def div(captions, n):
    sentences = [text.split() for text in captions]
    ngrams = {tuple(words[start : start + n]) for words in sentences for start in range(len(words) - n + 1)}
    return 100 * len(ngrams) / sum(map(len, sentences))


# %% Exercise 2
# The ratio runs from 1 / m, for unrelated captions, to 1. A logarithm to base m turns that into 1 to 0.
def self_cider(k):
    roots = np.sqrt(np.linalg.eigvalsh(k).clip(min=0))
    return -100 * np.log(roots.max() / roots.sum()) / np.log(len(k))


# %% Exercise 3
# Ask whether the five say different true things. Other wordings of one fact, and different mistakes, both raise the
# scores without being of use to a reader.
from dataclasses import replace

from captionlab.papers.picfcs.control import five_captions
from captionlab.report.page import show
from captionlab.report.pictures import gallery

photo = lab.dataset().val[0]
show(gallery([photo.path], {"a reference": photo.references[:1]}))
for name, (system, source, _) in ways.items():
    on_val = replace(lab.scored(system, "factual"), split="val")
    print(name, *five_captions(on_val, source)[photo.name], sep="\n    ")
