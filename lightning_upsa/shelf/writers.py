"""The best writer that this machine can have."""

import logging
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from lightning_upsa.config.efforts import WRITERS
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.devices import has_bfloat16, ran_out_of_memory
from lightning_upsa.models.hub import brief, load_pretrained, weights_size
from lightning_upsa.models.int8 import has_int8, quantize
from lightning_upsa.shelf.models import Models, identity
from lightning_upsa.writers.distilled import DistilledWriter
from lightning_upsa.writers.local import LocalWriter
from lightning_upsa.writers.protocol import Writer

log = logging.getLogger(__name__)

SETTING = "writer.model"
WORKING = 1.3  # what a writer needs beside its weights, as a factor
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def writer(models: Models) -> Writer | None:
    """The run's own, the endpoint, or the first that loads of the user's model and ours."""
    config, device = models.config, models.device
    if config.effort == "distilled":
        draws = config.budget.drafts + 2 * config.search.chains  # some coincide
        return DistilledWriter(models.distilled_writer, draws)
    if config.endpoint.url:
        if not config.writer.model:
            raise UpsaError("an endpoint needs the name of its model: add --writer NAME")
        from lightning_upsa.writers.endpoint import EndpointWriter

        models.parts[SETTING] = config.writer.model
        return EndpointWriter(config.endpoint, config.writer.model)
    asked = config.writer.model or WRITERS[0]
    names = WRITERS[WRITERS.index(asked) :] if asked in WRITERS else [asked, *WRITERS]
    models.parts[SETTING], found = models.shelf.get((SETTING, asked, device), lambda: _first(names, device))
    return found


def _first(names: list[str], device: torch.device) -> tuple[object, Writer | None]:
    for name, following in zip(names, [*names[1:], "no writer, as --effort quick does"], strict=True):
        try:
            return identity(name), _load(name, device)
        except (UpsaError, MemoryError, RuntimeError) as error:  # such as from a model that cannot run in 8 bits
            full = isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and ran_out_of_memory(error))
            cause = "memory ran out" if full else error if isinstance(error, UpsaError) else brief(error)
            log.warning("Using %s, since the writer %s cannot be had: %s.", following, name, cause)
    return None, None


def _load(name: str, device: torch.device) -> LocalWriter:
    small, half = has_int8(device), has_bfloat16(device) or device.type == "mps"
    needed = WORKING * weights_size(name, SETTING) * (0.6 if small else 1 if half else 2)  # stored in 16 bits
    if needed > (free := _free_memory(device)):
        raise UpsaError(f"it needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free")
    dtype = "auto" if small else torch.bfloat16 if half else torch.float32
    model, tokenizer = load_pretrained(name, "generator", SETTING, dtype)
    log.info("Preparing the writer %s. --effort quick does without it.", name)
    if small:
        quantize(model)
    return LocalWriter(model.to(device), tokenizer)


def _free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info(device)[0]
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no limit
        free = min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)
