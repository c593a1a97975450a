"""The processes that share one command. Lightning starts them, or finds those of torchrun or SLURM."""

import logging
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.lock import lock_folder
from lightning_upsa.storage.runs.processes import die_with_parent

PATIENCE = timedelta(days=7)  # one process may wait for hours while another works


@dataclass
class Ranks:
    """This process's place among those of one command.

    It is alone until `launch`, so that the Python API never touches its host's process group.
    """

    fabric: Any = None
    devices: int = 1
    nodes: int = 1
    index: int = 0  # the global rank
    local: int = 0  # the rank on this machine

    @property
    def count(self) -> int:
        """Return the number of processes on all machines."""
        return self.devices * self.nodes

    @property
    def leads(self) -> bool:
        """Return whether this process is the leader, which alone prints and writes files other than shards."""
        return self.index == 0

    @staticmethod
    def shape(devices: int | None, nodes: int | None) -> tuple[int, int]:
        """Return the numbers of devices and nodes. One that is not given is what torchrun says, or 1."""
        return devices or int(os.environ.get("LOCAL_WORLD_SIZE", 1)), nodes or int(
            os.environ.get("GROUP_WORLD_SIZE", 1)
        )

    def launch(self, accelerator: str, devices: int | None, nodes: int | None) -> None:
        """Start the other processes, or join those of a launcher. With one process, do nothing."""
        devices, nodes = self.shape(devices, nodes)
        if devices * nodes == 1:
            return
        if nodes > 1 and not {"MASTER_ADDR", "SLURM_NTASKS"} & os.environ.keys():
            raise UpsaError("--num-nodes needs a launcher on each machine: start the command with torchrun or srun")
        from lightning_fabric import Fabric
        from lightning_fabric.plugins.environments import LightningEnvironment
        from lightning_fabric.strategies import DDPStrategy

        logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
        try:
            # In a SLURM job of one task, Lightning would take it that SLURM has started the others.
            starts_processes = (
                os.environ.get("SLURM_NTASKS") == "1" and "TORCHELASTIC_RUN_ID" not in os.environ and nodes == 1
            )
            strategy = DDPStrategy(
                timeout=PATIENCE, cluster_environment=LightningEnvironment() if starts_processes else None
            )
            fabric = Fabric(accelerator=accelerator, strategy=strategy, devices=devices, num_nodes=nodes)
            if fabric.world_size != devices * nodes:
                raise ValueError(f"the launcher has started {fabric.world_size}")
            fabric.launch()
        except Exception as error:  # Lightning and each backend raise types of their own
            cause = " ".join(str(error).split())[:200]
            raise UpsaError(
                f"cannot start {devices * nodes} processes ({cause}): check --devices and --num-nodes"
            ) from None
        self.fabric, self.devices, self.nodes = fabric, devices, nodes
        self.index, self.local = fabric.global_rank, fabric.local_rank
        if self.local:
            die_with_parent()
        if not self.leads:
            logging.getLogger("lightning_upsa").setLevel(logging.WARNING)

    def wait(self) -> None:
        """Block until all the other processes have come this far."""
        if self.fabric:
            try:
                self.fabric.barrier()
            except RuntimeError:
                raise UpsaError("another process of this command has stopped: run it again to go on") from None

    def writing(self, folder: Path) -> AbstractContextManager[None]:
        """Return a context in which the leader locks the folder for all the processes."""
        return lock_folder(folder) if self.leads else nullcontext()


ranks = Ranks()
