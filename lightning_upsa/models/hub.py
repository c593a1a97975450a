"""Load a Hugging Face model by name or folder: from the cache if it is there, and never with code of its own."""

import fnmatch
import logging
import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import torch
from huggingface_hub import errors
from tqdm import tqdm

from lightning_upsa.errors import UpsaError

log = logging.getLogger(__name__)

WEIGHTS = ("model.safetensors", "model[-.]*-of-*.safetensors", "pytorch_model.bin", "pytorch_model-*.bin")  # best first
SMALL = (".json", ".txt", ".jinja", ".model", ".spm", ".bpe", ".codes", ".tiktoken")  # configs and tokenizers
_LOADING = threading.RLock()  # transformers patches torch while it loads, and its lazy imports race


def load_pretrained(name: str, kind: str, setting: str, dtype: torch.dtype | str = torch.float32) -> tuple[Any, Any]:
    """The frozen model and its tokenizer. `kind` is an Auto class or "generator". `setting` is what chose `name`."""
    with _quietly():
        if not Path(name).is_dir() and not _weights_here(name):
            _download(name, setting)
        try:
            return _read(name, kind, setting, dtype)
        except UpsaError:
            with suppress(UpsaError):  # another program may have cached the weights alone
                if not Path(name).is_dir() and _download(name, setting):
                    return _read(name, kind, setting, dtype)
            raise


def weights_size(name: str, setting: str) -> int:
    """In bytes. The weights are not downloaded."""
    if files := _weights_here(name):
        return sum(file.stat().st_size for file in files)
    if Path(name).is_dir():
        raise UpsaError(f"the folder {name} lacks a model's weights: give {setting} another name or folder")
    with _quietly(), _advising(name, setting):
        return _size(name, _weights(_listing(name)))


def model_file(name: str, file: str, setting: str, fetch: bool = True) -> Path | None:
    """One more file of a model that has been loaded, if it has it. The cache remembers a no as well."""
    if not name or not (folder := _folder(name)):
        return None
    if fetch and not Path(name).is_dir() and hub.try_to_load_from_cache(name, file) is None:
        with _quietly(), _advising(f"the {file} of {name}", setting):
            absent = file not in _listing(name)  # and is asked for all the same, so that the cache learns of it
            with suppress(OSError) if absent else nullcontext():
                _fetch(name, file, revision=folder.name)
    return folder / file if (folder / file).is_file() else None


def brief(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:120] or type(error).__name__


def _read(name: str, kind: str, setting: str, dtype: torch.dtype | str) -> tuple[Any, Any]:
    import transformers

    options = {"trust_remote_code": False, "local_files_only": True}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **options)
        if kind == "generator":
            kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
        elif kind == "AutoModel" and config.model_type in ("t5", "mt5", "umt5"):  # as encoders, they have no decoder
            kind = "AutoModelForTextEncoding"
        # Users' text stays text, even where it spells a special token.
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, split_special_tokens=True, **options)
        # Always given, since a config may name a kernel on the hub, which is code. Only eager attention has a cap.
        attention = "eager" if getattr(config.get_text_config(), "attn_logit_softcapping", None) else None
        with torch.random.fork_rng(devices=[]):
            model, report = getattr(transformers, kind).from_pretrained(
                name, attn_implementation=attention, dtype=dtype, weights_only=True, output_loading_info=True, **options
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise OSError("it has no tokenizer")
    except Exception as error:  # each file format raises types of its own
        cause = "it needs code of its own, which is never run" if "custom code" in str(error) else brief(error)
        mend = "copy it again" if Path(name).is_dir() else f"run `hf cache rm model/{name}`"
        raise UpsaError(
            f"cannot load {name} as {kind} ({cause}): give {setting} another name or folder; if damaged, {mend}"
        ) from None
    return model.eval().requires_grad_(False), tokenizer


def _folder(name: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name)
    with suppress(errors.HFValidationError):
        if isinstance(config := hub.try_to_load_from_cache(name, "config.json"), str):
            return Path(config).parent
    return None


def _weights(files: list[str]) -> list[str]:
    return next(filter(None, (fnmatch.filter(files, pattern) for pattern in WEIGHTS)), [])


def _weights_here(name: str) -> list[Path]:
    """Empty unless every shard is here."""
    folder = _folder(name)
    files = _weights([path.name for path in folder.glob("*") if path.is_file()]) if folder else []
    shards = re.search(r"-of-(\d+)", "".join(files))
    return [folder / file for file in files] if folder and len(files) >= int(shards[1] if shards else 1) else []


def _listing(name: str) -> list[str]:
    """This request shows at once that the hub is out of reach, where a download would retry for long."""
    files = [file.rfilename for file in hub.model_info(name, timeout=15).siblings or []]
    if "config.json" not in files or not _weights(files):
        raise LookupError
    return files


def _size(name: str, files: list[str]) -> int:
    return sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, file)).size or 0 for file in files)


def _download(name: str, setting: str) -> bool:
    """Fetch the files that the cache lacks, if any. The weights come last, so that they vouch for the rest."""
    with _advising(name, setting):
        files = _listing(name)
        wanted = [file for file in files if file.endswith(SMALL) and "/" not in file] + _weights(files)
        if missing := [file for file in wanted if not isinstance(hub.try_to_load_from_cache(name, file), str)]:
            size = _size(name, missing)
            log.warning("Downloading %s (%.0f MB) for %s. This happens once.", name, size / 1e6, setting)
            for file in wanted:  # all of them, since the model may have changed since the last attempt
                _fetch(name, file)
    return bool(missing)


def _fetch(name: str, file: str, revision: str | None = None) -> None:
    shown = log.isEnabledFor(logging.INFO) and not file.endswith(SMALL)
    silent: Any = partial(tqdm, disable=True)
    hub.hf_hub_download(name, file, revision=revision, tqdm_class=None if shown else silent)


@contextmanager
def _advising(name: str, setting: str) -> Iterator[None]:
    """Turn a failure of the hub into what the user can do about it."""
    try:
        yield
    except Exception as raised:  # the hub, the network and the disk each raise types of their own
        error = (isinstance(raised, errors.LocalEntryNotFoundError) and raised.__cause__) or raised
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else 0
        if isinstance(error, errors.GatedRepoError):
            advice = "it is gated: accept its terms on its page of the hub, and run `hf auth login`"
        elif isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) or status == 404:
            advice = f"there is no such folder or model: correct {setting}, or run `hf auth login` if it is private"
        elif isinstance(error, LookupError):
            advice = f"it has no config and weights for transformers: give {setting} another name"
        elif status == 429 or status >= 500:
            advice = f"the model hub is busy or down (HTTP {status}): try again later"
        elif status:
            advice = (
                f"the model hub refuses (HTTP {status}): check HF_TOKEN or run `hf auth login`, or change {setting}"
            )
        elif isinstance(error, errors.OfflineModeIsEnabled):
            advice = f"HF_HUB_OFFLINE is set: unset it and connect once, or give {setting} a folder that holds it"
        elif isinstance(error, OSError) and error.errno:
            advice = f"the cache cannot be written ({error.strerror}): mend that, or set HF_HUB_CACHE to another folder"
        else:
            advice = (
                f"the model hub cannot be reached ({brief(error)}): "
                f"connect once and run this again, or give {setting} a folder that holds it"
            )
        raise UpsaError(f"cannot download {name}, as {advice}") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """One thread at a time, with no reports or bars. What importing and loading change is put back."""
    with _LOADING, warnings.catch_warnings(action="ignore"), ExitStack() as undo:
        if "TORCHINDUCTOR_CACHE_DIR" not in os.environ:
            undo.callback(os.environ.pop, "TORCHINDUCTOR_CACHE_DIR", None)
        levels = {logger: logger.level for logger in map(logging.getLogger, ("transformers", "huggingface_hub"))}
        from transformers.utils.logging import set_tqdm_hook

        for logger, level in levels.items():
            undo.callback(logger.setLevel, level or logger.level)  # the caller's, or else what the import chose
            logger.setLevel(logging.CRITICAL)
        undo.callback(set_tqdm_hook, set_tqdm_hook(lambda bar, given, named: bar(*given, **named | {"disable": True})))
        yield
