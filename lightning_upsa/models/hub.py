"""Load a Hugging Face model by name or folder: from the cache if it is there, and never with code of its own."""

import fnmatch
import logging
from pathlib import Path
from typing import Any

import torch

from lightning_upsa.errors import UpsaError

log = logging.getLogger(__name__)


def load_pretrained(name: str, kind: str, setting: str) -> tuple[Any, Any]:
    """The frozen model and its tokenizer. `kind` is an Auto class, and `setting` is where the user chose `name`."""
    import transformers

    def load(offline: bool) -> tuple[Any, Any]:
        options = {"trust_remote_code": False, "local_files_only": offline}
        # Users' text stays text, even where it spells a special token.
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, split_special_tokens=True, **options)
        with torch.random.fork_rng(devices=[]):
            model, report = getattr(transformers, kind).from_pretrained(
                name,
                attn_implementation=None,  # a config may name one on the hub, which is code
                dtype=torch.float32,
                weights_only=True,
                output_loading_info=True,
                **options,
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise OSError("it has no tokenizer")
        return model.eval().requires_grad_(False), tokenizer

    transformers.logging.disable_progress_bar()  # of reading the weights, which takes a moment
    try:
        try:
            return load(offline=True)
        except OSError:
            if Path(name).is_dir():
                raise
            _announce(name, setting)
            transformers.logging.enable_progress_bar()
            return load(offline=False)
    except UpsaError:
        raise
    except Exception as error:  # the hub, the network and each file format raise types of their own
        cause = "it needs code of its own, which is never run" if "custom code" in str(error) else _brief(error)
        raise UpsaError(f"cannot load {name} as an {kind} ({cause}): give {setting} another name or folder") from None


def _announce(name: str, setting: str) -> None:
    """Say what is about to be fetched. One request shows at once that it cannot be, where the loader would retry."""
    from huggingface_hub import HfApi, errors, get_hf_file_metadata, hf_hub_url

    try:
        files = [file.rfilename for file in HfApi().model_info(name, timeout=15).siblings or []]
        weights = fnmatch.filter(files, "model*.safetensors") or fnmatch.filter(files, "pytorch_model*.bin")
        size = sum(get_hf_file_metadata(hf_hub_url(name, file)).size or 0 for file in weights)
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise UpsaError(f"{name} is no folder, and the hub refuses it ({_brief(error)}): correct {setting}") from None
    except Exception:
        raise UpsaError(
            f"{name} is not on this machine, and the model hub cannot be reached: "
            f"connect once to download it, or give {setting} a folder that holds it"
        ) from None
    log.warning("Downloading %s (%.0f MB) for %s. This happens once.", name, size / 1e6, setting)


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:120] or type(error).__name__
