"""Models on the Hugging Face hub. Only settings, vocabularies and safetensors are fetched: never code or a pickle."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import Any

from safetensors import SafetensorError, safe_open

from captionlab.errors import CaptionlabError

_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_SETTINGS = re.compile(r"[\w.-]+\.(json|txt|jinja|model)")  # with a tokenizer's files
_IMAGE_SETTINGS = "processor_config.json", "preprocessor_config.json"
_PICKLE = re.compile(r".*\.(bin|pth?|ckpt|pkl)")


def is_hub_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


@contextmanager
def asking_the_hub(repository: str, title: str) -> Iterator[None]:
    """Turn a failed download into one line."""
    try:
        yield
    except CaptionlabError:
        raise
    except Exception as error:  # the hub's, its HTTP client's and its Xet client's errors share no class
        raise CaptionlabError(
            f"Cannot get the weights of {title} ({cause_of(error)}). Connect to huggingface.co and run again, "
            f"or run `hf download {repository}` elsewhere and point HF_HOME at a copy of that cache."
        ) from error


def refuse_damaged(repository: str, title: str, files: Iterable[Path]) -> None:
    """The hub never looks at a cached file again, and a full disk or a broken copy can cut one short."""
    for file in files:
        try:
            if file.suffix == ".json":
                json.loads(file.read_bytes())
            elif file.suffix == ".safetensors":
                safe_open(file, "numpy")  # checks the file's length against its header
        except (ValueError, SafetensorError) as error:
            raise CaptionlabError(
                f"{file}, a file of {title}, is damaged. "
                f"Run `hf cache rm model/{repository}`, and it will be downloaded anew."
            ) from error


def cause_of(error: Exception) -> str:
    return shorten(f"{type(error).__name__}: {error}", 160, placeholder="...")


@dataclass(frozen=True)
class Repository:
    """A model that a user names by its id. Once its files are in the hub's cache, no server is asked."""

    id: str

    def __post_init__(self) -> None:
        if not is_hub_id(self.id):
            raise CaptionlabError(f"{self.id!r} is not the id of a model on huggingface.co, which reads ORG/NAME.")

    def settings(self, name: str) -> dict[str, Any] | None:
        """One of its JSON files, if it has that one."""
        if not (self._cached(name) or name in self._listing):
            return None
        file = self._cached(name) or self._download(name)
        refuse_damaged(self.id, self.id, [file])
        return json.loads(file.read_bytes())

    @cached_property
    def config(self) -> dict[str, Any]:
        if not isinstance(config := self.settings("config.json"), dict):
            raise CaptionlabError(f"{self.id} is neither a timm nor a transformers model: it has no config.json.")
        return config

    def image_settings(self) -> dict[str, Any]:
        """Those of its image processor, which newer models keep inside their processor's."""
        for name in sorted(_IMAGE_SETTINGS, key=lambda name: self._cached(name) is None):
            settings = self.settings(name) or {}
            if name == "processor_config.json":
                settings = settings.get("image_processor", {})
            if settings:
                return settings
        raise CaptionlabError(f"{self.id} does not say how to prepare a photo: it has no preprocessor_config.json.")

    def model_type(self) -> str:
        """The name of its architecture in transformers, which must have the code for it."""
        from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES

        if (name := self.config.get("model_type")) in CONFIG_MAPPING_NAMES:
            return str(name)
        if "auto_map" in self.config:
            raise CaptionlabError(f"{self.id} needs its own code, which captionlab never runs. Choose another model.")
        raise CaptionlabError(f"{self.id} is of no architecture that this release of transformers knows ({name}).")

    def weights_files(self) -> list[str]:
        """Their names, found without downloading them."""
        try:
            if self._cached(_WEIGHTS) or (not self._cached(_INDEX) and _WEIGHTS in self._listing):
                return [_WEIGHTS]
        except CaptionlabError as error:
            if self._cached("pytorch_model.bin"):
                raise CaptionlabError(f"The cache has only pickled weights, which can run code. {error}") from error
            raise
        shards = sorted(set((self.settings(_INDEX) or {}).get("weight_map", {}).values()))
        if shards and all(re.fullmatch(r"[\w.-]+\.safetensors", shard) for shard in shards):
            return shards
        if any(map(_PICKLE.fullmatch, self._listing)):
            raise CaptionlabError(f"{self.id} has only pickled weights, which can run code. Choose one in safetensors.")
        raise CaptionlabError(f"{self.id} has no {_WEIGHTS}. Choose another model.")

    def folder(self, *needed: str) -> Path:
        """The whole model. The weights come last, so a folder that has them and the `needed` files is whole."""
        weights = self.weights_files()
        if not all(map(self._cached, ["config.json", *needed, *weights])):
            for name in [*filter(_SETTINGS.fullmatch, self._listing), *weights]:
                self._download(name)
        folder = (self._cached("config.json") or self._download("config.json")).parent
        refuse_damaged(self.id, self.id, folder.iterdir())
        return folder

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around a library's work on the model. Any of thousands may be named, and each fails in its own way."""
        try:
            yield
        except CaptionlabError:
            raise
        except Exception as error:
            raise CaptionlabError(f"Cannot run {self.id} ({cause_of(error)}). Choose another model.") from error

    def open(self, auto_class: str, folder: Path, **options: Any) -> Any:
        """What one of transformers' `Auto` classes makes of the folder."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with self.running():
            return getattr(transformers, auto_class).from_pretrained(
                folder, trust_remote_code=False, local_files_only=True, **options
            )

    def refuse_missing(self, weights: Iterable[str]) -> None:
        """transformers fills in random numbers for any weights that the files lack."""
        if missing := sorted(weights):
            raise CaptionlabError(f"{self.id} has no weights for {missing[0]}, so its outputs would be random.")

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        file = try_to_load_from_cache(self.id, name)
        return Path(file) if isinstance(file, str) else None

    def _download(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        with asking_the_hub(self.id, self.id):
            return Path(hf_hub_download(self.id, name))

    @cached_property
    def _listing(self) -> list[str]:
        from huggingface_hub import HfApi
        from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

        with asking_the_hub(self.id, self.id):
            try:
                return HfApi().list_repo_files(self.id)
            except GatedRepoError:
                raise CaptionlabError(f"{self.id} is gated. Accept its terms, and run `hf auth login`.") from None
            except HfHubHTTPError as error:
                if error.response.status_code not in (401, 403, 404):
                    raise
                raise CaptionlabError(
                    f"huggingface.co has no model {self.id} that you may read. "
                    "Check the id, or run `hf auth login` if it is private."
                ) from None
