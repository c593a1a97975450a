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

log = logging.getLogger(__name__)

# Or transformers would have a public service convert a model that lacks safetensors, and open a pull request on it.
NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_LOADING = threading.RLock()  # transformers patches torch while it loads, and its lazy imports race


def load_pretrained(name: str, kind: str, setting: str, dtype: torch.dtype | str = torch.float32) -> tuple[Any, Any]:
    """Return the frozen model and its tokenizer. `kind` is an Auto class or "generator", and `setting` chose `name`."""
    with _loading(name, setting) as transformers, torch.random.fork_rng(devices=[]):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        # Users' text stays text, even where it spells a special token.
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, split_special_tokens=True, trust_remote_code=False)
        model, report = _auto_class(kind, config).from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            # Always given, since a config may name a kernel on the hub, which is code. Only eager attention has a cap.
            attn_implementation="eager" if getattr(config.get_text_config(), "attn_logit_softcapping", None) else None,
            dtype=dtype,
            output_loading_info=True,
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer")
    return model.eval().requires_grad_(False), tokenizer


def parameter_count(name: str, kind: str, setting: str) -> int:
    """Return a model's size, from its config alone."""
    with _loading(name, setting) as transformers, torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        model = _auto_class(kind, config).from_config(config, trust_remote_code=False, attn_implementation="eager")
        return model.num_parameters()


def model_file(name: str, file: str, setting: str) -> Path | None:
    """Return one more file of a model, or None if it has no such file."""
    with _loading(name, setting) as transformers:
        path = transformers.utils.cached_file(name, file, _raise_exceptions_for_missing_entries=False)
    return Path(path) if path else None


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:160].rstrip(". ") or type(error).__name__


def _auto_class(kind: str, config: Any) -> Any:
    import transformers

    if kind == "generator":
        kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    elif kind == "AutoModel" and config.model_type in ("t5", "mt5", "umt5"):  # as encoders, they have no decoder
        kind = "AutoModelForTextEncoding"
    return getattr(transformers, kind)


@contextmanager
def _loading(name: str, setting: str) -> Iterator[Any]:
    """Yield transformers to one thread at a time, with no reports. What importing and loading change is put back."""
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
        except Exception as error:  # the hub, the network, the disk and each file format raise types of their own
            if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and ran_out_of_memory(error)):
                advice = "free some, or take a smaller model, as --effort quick does"
                raise Unavailable(f"memory ran out while {name} was loading: {advice}") from None
            cause = "it needs code of its own, which is never run" if "custom code" in str(error) else first_line(error)
            raise Unavailable(
                f"cannot load {name} ({cause}): check {setting}, which takes a hub name or a folder with safetensors. "
                "A first use needs the network and disk space, and a gated model needs `hf auth login`"
            ) from None
