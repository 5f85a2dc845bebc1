# %% Exercise 1
# Read the lowest captions beside their photos, and keep those that are true. Look for a synonym, for the same word with
# an article or a conjunction joined to it, and for something true that no reference chose to mention.
test = {photo.name: photo for photo in lab.dataset().test}
lowest = pd.Series(record.statistics["CIDEr-D"], index=list(record.predictions)).nsmallest(5).index
show(gallery([test[name].path for name in lowest], {"ViMETA": [record.predictions[name] for name in lowest]}))
for name in lowest:
    wanted = {word for text in test[name].references for word in tokenize(text, language)}
    print(name, "unmatched:", [word for word in tokenize(record.predictions[name], language) if word not in wanted])

# %% Exercise 2
# Sampling reaches words that a beam never picks, so expect more different words. Those words are less likely to be in
# a reference, so expect BLEU to pay for them.
from dataclasses import replace

from captionlab.engine.settings import Decoding

beam = replace(systems["ViMETA"], split="val")
for run in (beam, replace(beam, system="vimeta_sampled", decoding=Decoding(beam=1, temperature=0.7))):
    [found] = lab.run(run, seeds=1)
    used = {word for caption in found.predictions.values() for word in tokenize(caption, language)}
    print(f"{run.system}: {len(used):,} different words, BLEU-4 {found.scores['BLEU-4']:.1f}")
