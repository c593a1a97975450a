"""Sentence vectors from sentence-transformers, under our rule: safetensors only, and no code of a model's own."""

import json
import threading
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lightning_upsa.models.hub import load_pretrained, loading, model_file, weight_arguments
from lightning_upsa.storage.revisions import split_revision

MODULES = {"Transformer", "Pooling", "Dense", "Normalize", "Dropout"}  # the others may read pickles


class Encoder(nn.Module):
    """A frozen sentence encoder that threads may share."""

    def __init__(self, name: str, setting: str) -> None:
        super().__init__()
        # The library would fill in missing weights at random, which this refuses.
        config = load_pretrained(name, "AutoModel", setting)[0].config
        repository, revision = split_revision(name)
        with loading(name, setting), torch.random.fork_rng(devices=[]):
            _check_modules(name, setting)
            from sentence_transformers import SentenceTransformer, SentenceTransformerModelCardData

            self.model = SentenceTransformer(
                repository,
                revision=revision,
                device="cpu",
                trust_remote_code=False,
                model_kwargs=weight_arguments(config)
                | {"dtype": torch.float32, "use_kernels": False, "kernel_config": None},
                processor_kwargs={"split_special_tokens": True},
                model_card_data=SentenceTransformerModelCardData(local_files_only=True),  # or it tells the hub a path
            )
        self._lock = threading.Lock()  # a tokenizer changes its own settings when it pads
        self.eval().requires_grad_(False)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Return a unit vector for each text. One that is too long for the model is cut short. -> (N, D)"""
        with self._lock:
            vectors = self.model.encode(
                [*texts] or [""], convert_to_tensor=True, normalize_embeddings=True, show_progress_bar=False
            )
        return vectors[: len(texts)]


def _check_modules(name: str, setting: str) -> None:
    """Refuse a model with a module whose weights the library would read from a pickle."""
    listing = model_file(name, "modules.json", setting)
    for module in json.loads(listing.read_bytes()) if listing else []:
        kind = module["type"].rpartition(".")[2]
        if kind not in MODULES:
            raise ValueError(f"it has a {kind} module")
        if kind == "Dense" and not model_file(name, f"{module['path']}/model.safetensors", setting):
            raise ValueError(f"{module['path']} has no safetensors")
