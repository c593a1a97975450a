"""Load the writer that a request asks for. If that fails it is an error, and no other writer is substituted."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from lightning_upsa.errors import Unavailable
from lightning_upsa.extras import require
from lightning_upsa.models.devices import ran_out_of_memory
from lightning_upsa.models.drafting.local import LocalDrafter
from lightning_upsa.models.drafting.protocol import Drafter
from lightning_upsa.models.drafting.samples import SampleDrafter
from lightning_upsa.models.hub import parameter_count
from lightning_upsa.models.kernels.int8 import has_int8
from lightning_upsa.models.loading.models import Models
from lightning_upsa.models.writer import Writer
from lightning_upsa.storage.runs.default import QUICK_WRITER, WRITER, base_model_name
from lightning_upsa.storage.runs.run import read_json
from lightning_upsa.storage.runs.trained import distilled_stage

SETTING = "writer.model"
INT8_BYTES, FLOAT_BYTES = 2.5, 5  # what a writer needs for each of its weights, to load and to work
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def drafter(models: Models) -> Drafter:
    """Return a drafter for the endpoint, for the model that the user names, or else for the effort's own writer."""
    config, settings = models.config, models.config.writer
    if config.endpoint.url:
        if not settings.model:
            raise Unavailable("an endpoint needs the name of its model: add --writer NAME")
        require("endpoint", "an endpoint")
        from lightning_upsa.models.drafting.endpoint import EndpointDrafter

        models.parts[SETTING] = settings.model
        return EndpointDrafter(config.endpoint, settings.model, config.seed)
    if settings.model:
        flag = f"--writer ({SETTING})"
        return _local(models, models.pin(SETTING, settings.model, flag), flag, None)
    if config.effort == "distilled":
        stage = distilled_stage(models.run("a distilled writer"))
    else:
        stage = models.stage(QUICK_WRITER if config.effort == "quick" else WRITER)
    if "base" not in read_json(stage.path / "model.json"):
        return SampleDrafter(models.small_writer(stage), config.seed)
    models.parts[SETTING] = stage.id
    return _local(models, models.pin("writer.base", settings.base or base_model_name(stage)), "writer.base", stage.path)


def _local(models: Models, base: str, setting: str, adapter: Path | None) -> LocalDrafter:
    """Return a drafter for `base` with any adapter, after checking that it fits in memory."""
    config, device = models.config, models.device
    advice = "free some memory" if config.effort == "quick" and adapter else "use --effort quick, with no --writer"

    def load() -> Writer:
        needed = parameter_count(base, Writer.KIND, setting) * (INT8_BYTES if has_int8(device) else FLOAT_BYTES)
        if needed > (free := free_memory(device)):
            raise Unavailable(
                f"{base} needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free: {advice}"
            )
        if adapter:
            return Writer.load(adapter, setting, base).merge_adapter()
        return Writer(base, 0, setting, "auto" if has_int8(device) else torch.float32).merge_adapter()

    try:
        writer = models.load_on_device((base, adapter), load, int8=True)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not ran_out_of_memory(error):
            raise
        raise Unavailable(f"memory ran out while {base} was loading: {advice}") from None
    return LocalDrafter(writer, config.seed, config.writer.temperature)


def free_memory(device: torch.device) -> int:
    """Return the bytes that a model may still take, within any limit of a container."""
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info(device)[0]
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no limit
        free = min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)
