# %% Exercise 1
# G is never negative, so -1 takes the diagonal out of the running.
def strongest(g):
    return divmod(int(g.clone().fill_diagonal_(-1).argmax()), len(g))


# %% Exercise 2
# Only the ratios within a row matter: doubling a row of G changes nothing.
def to_others(g):
    return 1 - g.diagonal() / g.sum(1)


# %% Exercise 3
# Pictures of a few boxes can mislead, so also correlate each head's weight with distance and size over many pairs. A
# head that prefers near boxes has a negative first number, and one that prefers large boxes a positive second. A head
# whose ReLU is always off has neither.
import pandas as pd

from captionlab.models.layers.geometry import centre_and_size

model, val = lab.trained(systems["Geometric attention"]), [photo.path for photo in lab.dataset().val[:100]]
with torch.no_grad():
    _, boxes, mask = (part.cpu() for part in model.network.find_objects(model.inputs(val)))
    g = model.network.layers[0].cpu().weights(boxes)  # [photos, heads, i, j]
n = int(mask.sum(1).argmax())
heads = [[boxes[n, mask[n]].tolist(), head[mask[n]][:, mask[n]].tolist()] for head in g[n]]
show(weights_figure([val[n]] * len(heads), heads))

centre, size = centre_and_size(boxes)
pairs = mask[:, :, None] & mask[:, None] & ~torch.eye(mask.shape[1], dtype=torch.bool)
distance, area = torch.cdist(centre, centre), size.prod(-1)[:, None].expand_as(pairs)
facts = pd.DataFrame({"distance": distance[pairs], "area of box j": area[pairs]})
print(pd.DataFrame([facts.corrwith(pd.Series(head[pairs])) for head in g.unbind(1)]).rename_axis("head").round(2))

# %% Exercise 4
# The encoder and the detector can notice, since they see other pixels. Equation 4 cannot: mirrored boxes give the same
# λ. So any change in the caption came through the objects' features, or through other boxes being found.
from PIL import ImageOps

from captionlab.data.images import load_image
from captionlab.report.pictures import gallery

both = [load_image(val[n]), ImageOps.mirror(load_image(val[n]))]
show(gallery(both, captions(both)))
