# %% Exercise 1
# Pictures of a few boxes can mislead, so also correlate each head's weight with distance and size over many pairs. A
# head that prefers near boxes has a negative first number, and one that prefers large boxes a positive second. A head
# whose ReLU is always off has neither.
import pandas as pd

from captionlab.papers.geometric.model import centre_and_size

model, val = lab.trained(systems["Geometric attention"]), [photo.path for photo in lab.dataset().val[:100]]
with torch.no_grad():
    _, boxes, real = (part.cpu() for part in model.network.find_objects(model.inputs(val)))
    g = model.network.layers[0].cpu().weights(boxes)  # [photos, heads, i, j]
n = int(real.sum(1).argmax())
heads = [[boxes[n, real[n]].tolist(), head[real[n]][:, real[n]].tolist()] for head in g[n]]
show(draw([val[n]] * len(heads), heads))

centre, size = centre_and_size(boxes)
pairs = real[:, :, None] & real[:, None] & ~torch.eye(real.shape[1], dtype=torch.bool)
distance, area = torch.cdist(centre, centre), size.prod(-1)[:, None].expand_as(pairs)
facts = pd.DataFrame({"distance": distance[pairs], "area of box j": area[pairs]})
print(pd.DataFrame([facts.corrwith(pd.Series(head[pairs])) for head in g.unbind(1)]).rename_axis("head").round(2))

# %% Exercise 2
# The encoder and the detector can notice, since they see other pixels. Equation 4 cannot: mirrored boxes give the same
# λ. So any change in the caption came through the objects' features, or through other boxes being found.
from PIL import ImageOps

from captionlab.data.images import load_image

both = [load_image(val[n]), ImageOps.mirror(load_image(val[n]))]
show(gallery(both, captions(both)))
