"""Where models run, and in which precision."""

import torch

from lightning_upsa.config.learning import TrainerConfig
from lightning_upsa.errors import UpsaError


def device_of(config: TrainerConfig) -> torch.device:
    """Return the device that the config asks for. Of several GPUs, it is the current one."""
    asked, count = config.accelerator, torch.cuda.device_count()
    if asked in ("auto", "gpu", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if asked in ("auto", "gpu", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if asked in ("auto", "cpu", *(f"cuda:{index}" for index in range(count))):
        return torch.device(asked.replace("auto", "cpu"))
    raise UpsaError(f"the accelerator {asked} is not available: set trainer.accelerator=auto")


def has_bfloat16(device: torch.device) -> bool:
    """Return whether the hardware supports bfloat16. Elsewhere it is emulated, and slower than 32 bits."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def is_mixed(config: TrainerConfig, training: bool = False) -> bool:
    """Return whether to use mixed precision.

    Rounding to 16 bits lets a result depend on its batch, so a search on a CPU uses it only on request.
    """
    device, asked = device_of(config), config.precision
    return has_bfloat16(device) and (asked == "mixed" or (asked == "auto" and (training or device.type != "cpu")))


def count_that_fits(device: torch.device, each: float, otherwise: int) -> int:
    """Return how many items of `each` bytes fit in half of a CUDA device's free memory, or `otherwise` off CUDA."""
    if device.type != "cuda":
        return otherwise
    spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return max(int((torch.cuda.mem_get_info(device)[0] + spare) / 2 / each), 1)


def ran_out_of_memory(error: RuntimeError) -> bool:
    """Return whether an error means that memory ran out. Only CUDA has an exception type for that."""
    signs = ("backend out of memory", "can't allocate memory")  # MPS's, and the CPU's
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
