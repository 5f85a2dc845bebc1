"""Any model's caption with a picture of its attention, whatever it attends to."""

from matplotlib.figure import Figure

from captionlab.data.images import Source
from captionlab.discovery import paper_module
from captionlab.inference import Pipeline
from captionlab.report.pictures import attention_maps


def attention_picture(model: Pipeline, photo: Source) -> tuple[str, Figure | None]:
    """There is no picture for a model that sees the photo as one vector, and so has nowhere to look.

    A paper whose model attends to something other than cells draws it, with `attention_figure` in its `pictures.py`.
    """
    if "grid" not in model.network.inputs:
        return model.caption([photo])[0], None
    images = model.inputs([photo])
    words, weights = model.explain(images)
    if draw := getattr(paper_module(model.model.name, "pictures"), "attention_figure", None):
        return model.joined(words), draw(model, photo, images, words, weights)
    return model.joined(words), attention_maps(photo, words, weights, "other rows")
