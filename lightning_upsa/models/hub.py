"""Load a Hugging Face model by name or folder: from safetensors, and never with code of its own."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch

from lightning_upsa.errors import Unavailable
from lightning_upsa.models.devices import ran_out_of_memory
from lightning_upsa.storage.revisions import split_revision
from lightning_upsa.storage.runs.run import fingerprint

log = logging.getLogger(__name__)

# Without this, transformers has a public service convert a model that lacks safetensors, and open a pull request on it.
NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_LOADING = threading.RLock()  # transformers patches torch while it loads, and its lazy imports race


def load_pretrained(name: str, kind: str, setting: str, dtype: torch.dtype | str = torch.float32) -> tuple[Any, Any]:
    """Return the frozen model and its tokenizer. `kind` is an Auto class or "generator", and `setting` chose `name`."""
    source = _source_arguments(name)
    with loading(name, setting) as transformers, torch.random.fork_rng(devices=[]):
        config = transformers.AutoConfig.from_pretrained(**source)
        if getattr(config, "dense_act_fn", None) == "gelu_new":  # a T5's: the same function in one operation, not eight
            config.dense_act_fn = "gelu_pytorch_tanh"
        # Users' text stays text, even where it spells a special token.
        tokenizer = transformers.AutoTokenizer.from_pretrained(**source, split_special_tokens=True)
        model, report = _auto_class(kind, config).from_pretrained(
            **source, **weight_arguments(config), config=config, dtype=dtype, output_loading_info=True
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer")
    return model.eval().requires_grad_(False), tokenizer


def parameter_count(name: str, kind: str, setting: str) -> int:
    """Return a model's size, from its config alone."""
    with loading(name, setting) as transformers, torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(**_source_arguments(name))
        model = _auto_class(kind, config).from_config(config, trust_remote_code=False, attn_implementation="eager")
        return model.num_parameters()


def model_file(name: str, file: str, setting: str) -> Path | None:
    """Return one more file of a model, or None if it has no such file."""
    repository, revision = split_revision(name)
    with loading(name, setting) as transformers:
        path = transformers.utils.cached_file(
            repository, file, revision=revision, _raise_exceptions_for_missing_entries=False
        )
    return Path(path) if path else None


def identity(name: str, setting: str) -> dict[str, str | None]:
    """Return a model's name and the revision that loads: a commit, or for a folder a fingerprint of its files."""
    if (folder := Path(name)).is_dir():
        times = [(path.name, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
        return {"name": name, "revision": fingerprint(times)}
    config = model_file(name, "config.json", setting)  # the hub's cache has a folder for each commit
    return {"name": split_revision(name)[0], "revision": config.parent.name if config else None}


def weight_arguments(config: Any) -> dict[str, Any]:
    """Return the arguments of `from_pretrained` that refuse pickles and hub kernels, since both can run code."""
    capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)  # only eager attention has a cap
    # The attention is always given, since a config may name a kernel.
    return {"use_safetensors": True, "attn_implementation": "eager" if capped else None}


def _source_arguments(name: str) -> dict[str, Any]:
    repository, revision = split_revision(name)
    return {"pretrained_model_name_or_path": repository, "revision": revision or "main", "trust_remote_code": False}


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:160].rstrip(". ") or type(error).__name__


def _auto_class(kind: str, config: Any) -> Any:
    import transformers

    if kind == "generator":
        kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    elif kind == "AutoModel" and config.model_type in ("t5", "mt5", "umt5"):  # as encoders, they have no decoder
        kind = "AutoModelForTextEncoding"
    return getattr(transformers, kind)


@contextmanager
def loading(name: str, setting: str) -> Iterator[Any]:
    """Yield transformers to one thread at a time, silenced, and turn a failed load into a one-line error.

    Whatever importing and loading change in the environment and in logging is put back.
    """
    with _LOADING, warnings.catch_warnings(action="ignore"), ExitStack() as undo:
        for variable in {"TORCHINDUCTOR_CACHE_DIR", NO_CONVERSION} - os.environ.keys():
            undo.callback(os.environ.pop, variable, None)
        os.environ.setdefault(NO_CONVERSION, "1")
        levels = {logger: logger.level for logger in map(logging.getLogger, ("transformers", "huggingface_hub"))}
        import transformers
        from transformers.utils.logging import set_tqdm_hook

        for logger, level in levels.items():
            undo.callback(logger.setLevel, level or logger.level)  # the caller's, or else what the import chose
            logger.setLevel(logging.CRITICAL)
        undo.callback(set_tqdm_hook, set_tqdm_hook(lambda bar, given, named: bar(*given, **named | {"disable": True})))
        try:
            yield transformers
        except Unavailable:  # from a load within this one
            raise
        except Exception as error:  # the hub, the network, the disk and each file format raise types of their own
            if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and ran_out_of_memory(error)):
                advice = "free some, or take a smaller model, as --effort quick does"
                raise Unavailable(f"memory ran out while {name} was loading: {advice}") from None
            own_code = "custom code" in str(error)
            cause = "it needs code of its own, which is never run" if own_code else _first_line(error)
            raise Unavailable(
                f"cannot load {name} ({cause}): check {setting}, which takes a hub name or a folder with safetensors. "
                "A first use needs the network and disk space, and a gated model needs `hf auth login`"
            ) from None
