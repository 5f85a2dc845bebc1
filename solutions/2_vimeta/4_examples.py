# %% Exercise 1
# The caption is right, and two of its three words go unmatched, each for an article. In the lowest test captions, look
# also for a synonym, and for something true that no reference chose to mention.
def unmatched(caption, references):
    known = {word for text in references for word in tokenize(text, "ar")}
    return [word for word in tokenize(caption, "ar") if word not in known]


# %% Exercise 2
# People almost never write the same sentence for two photos. The further this is above 1 / len(written), the more the
# model leans on a sentence that is roughly true of many.
commonest_share = pd.Series(written).value_counts(normalize=True).max()

# %% Exercise 3
# Sampling reaches words that a beam never picks, so expect more different words. Those words are less likely to be in
# a reference, so expect BLEU to pay for them.
from dataclasses import replace

from captionlab.engine.settings import Decoding

beam = replace(systems["ViMETA"], split="val")
for run in (beam, replace(beam, system="vimeta_sampled", decoding=Decoding(beam=1, temperature=0.7))):
    [decoded] = lab.run(run, seeds=1)
    used = {word for caption in decoded.predictions.values() for word in tokenize(caption, language)}
    print(f"{run.system}: {len(used):,} different words, BLEU-4 {decoded.scores['BLEU-4']:.1f}")
