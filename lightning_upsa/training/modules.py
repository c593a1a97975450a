"""What the LightningModules share: a network, the optimiser and its schedule, and what a checkpoint keeps."""

import math
from collections.abc import Mapping
from typing import Any, Self

import pytorch_lightning as pl
import torch
from datasets import Dataset
from torch import Tensor

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.learning import Schedule
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.checkpoints import ENTRY, Description
from lightning_upsa.models.stored import Stored
from lightning_upsa.storage.revisions import pinned_section
from lightning_upsa.text.vocabulary import Vocabulary


def compute_and_reset(metric: Any) -> Tensor:
    """Return a running metric's value, and reset it."""
    value = metric.compute()
    metric.reset()
    return value


class Training(pl.LightningModule):
    """Trains `network`, a plain model that a search can load without Lightning. A subclass logs `{name}/valid_loss`.

    The network is made when the module meets its run or its checkpoint, since those decide its sizes.
    """

    name: str  # the prefix of its metrics, and the view of the run that it learns
    section: str  # its section of the config. A hyperparameter that is not None overrides the setting of its name.
    network_type: type[Stored]
    network: Any
    schedule: Any = Schedule()
    vocabulary: Vocabulary | None = None  # for a network whose token ids are a run's
    by_sentence = False  # whether the states of a sentence must share a training batch

    @classmethod
    def from_network(cls, network: Stored, **hyperparameters: Any) -> Self:
        """Return a module that trains a network which exists already."""
        module = cls(**hyperparameters)
        module.attach(network)
        return module

    def attach(self, network: Stored) -> None:
        """Set the network. A subclass whose own layers depend on its sizes adds them here."""
        self.network = network

    def new_network(self, rows: Dataset) -> Stored:
        """Return an untrained network with the sizes in `schedule`, for these training rows."""
        raise NotImplementedError

    def collate(self, rows: dict[str, list[Any]]) -> Any:
        """Return what a step takes, from some rows by column."""
        raise NotImplementedError

    def start(self, config: Config, vocabulary: Vocabulary, rows: Dataset) -> None:
        """Take from a run the settings that the hyperparameters leave open, and build the network if there is none."""
        settings = type(getattr(config, self.section)).model_fields
        given = {key: value for key, value in self.hparams.items() if key in settings and value is not None}
        self.schedule = pinned_section(resolve(config, {self.section: given}), self.section)
        self.use_vocabulary(vocabulary)
        if not hasattr(self, "network"):
            self.attach(self.new_network(rows))

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Keep the vocabulary. Refuse it if the weights were learned with another."""
        if self.vocabulary and self.vocabulary.forms != vocabulary.forms:
            raise UpsaError(f"this {type(self).__name__} has another run's vocabulary: use it with that run")
        self.vocabulary = vocabulary

    def setup(self, stage: str) -> None:
        if not hasattr(self, "network"):
            raise UpsaError(f"a new {type(self).__name__} takes its sizes from a run: pass a TrajectoryDataModule")

    def configure_optimizers(self) -> Any:
        """Return AdamW, with a linear warm-up and a cosine decay if the number of steps is known."""
        learning = [weight for weight in self.parameters() if weight.requires_grad]
        fused = self.trainer.precision != "16-mixed"  # there, fused gradients would be clipped while still scaled
        optimizer = torch.optim.AdamW(
            learning, self.schedule.learning_rate, weight_decay=self.schedule.weight_decay, fused=fused
        )
        steps = self.trainer.estimated_stepping_batches
        if not 0 < steps < math.inf:  # training with no end has nothing to decay towards
            return optimizer
        warmup = int(steps * self.schedule.warmup)

        def rate(step: int) -> float:
            if step < warmup:
                return (step + 1) / warmup
            return (1 + math.cos(math.pi * (step - warmup) / max(steps - warmup, 1))) / 2

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        """Clip as the Trainer says, or else to a norm of 1. Lightning's own refuses a fused optimiser in bfloat16."""
        clip = torch.nn.utils.clip_grad_value_ if gradient_clip_algorithm == "value" else torch.nn.utils.clip_grad_norm_
        if limit := 1.0 if gradient_clip_val is None else gradient_clip_val:
            clip(self.parameters(), limit)

    def log_validation(self, figures: Mapping[str, Any]) -> None:
        """Log figures of the whole validation split, under the module's name."""
        self.log_dict({f"{self.name}/{key}": value for key, value in figures.items()}, sync_dist=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add what it takes to rebuild the network from the checkpoint alone."""
        if isinstance(self.network, self.network_type):  # an adapter needs its base, so it cannot stand alone
            checkpoint[ENTRY] = Description(
                kind=self.name,
                arguments=self.network.arguments,
                vocabulary={"forms": words.forms, "counts": words.counts} if (words := self.vocabulary) else None,
                subclass=f"{type(self).__module__}.{type(self).__qualname__}" if self._has_own_code() else None,
            )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Restore the vocabulary, and build the network that the checkpoint describes if there is none yet."""
        described = checkpoint.get(ENTRY)
        if described and described["vocabulary"]:
            self.use_vocabulary(Vocabulary(**described["vocabulary"]))
        if hasattr(self, "network"):
            return
        if not described or described["kind"] != self.name:
            raise UpsaError(f"this is no checkpoint of a {type(self).__name__}: load it with the class that wrote it")
        with torch.random.fork_rng(devices=[]):  # initial weights must not use up the caller's randomness
            self.attach(self.network_type(**described["arguments"]))

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:  # type: ignore[override]
        """Return the network's weights under their own names, as a run stores them, and any that a subclass adds."""
        if args or kwargs or not hasattr(self, "network"):  # a module that holds this one is asking
            return super().state_dict(*args, **kwargs)
        added, weights = self._added_weights(), self.network.state_dict()
        if shared := sorted(added.keys() & weights.keys()):
            raise UpsaError(f"the network has a weight named {shared[0]} too: rename that layer of your subclass")
        return added | weights

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        """Load weights that are named as `state_dict` names them."""
        if not hasattr(self, "network"):  # as in the parent of spawned processes, which never met the run
            return super().load_state_dict(state_dict, strict, assign)
        if added := self._added_weights():
            super().load_state_dict({name: state_dict[name] for name in added if strict or name in state_dict}, False)
        weights = {name: weight for name, weight in state_dict.items() if name not in added}
        return self.network.load_state_dict(weights, strict, assign)

    def _added_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in super().state_dict().items() if not name.startswith("network.")}

    def _has_own_code(self) -> bool:
        """Return whether the network alone would score otherwise than this module does."""
        ours = next(base for base in type(self).__mro__ if "network_type" in vars(base))
        scoring = ("forward", "encode", "next_words", "attach")
        overridden = any(getattr(type(self), name, None) is not getattr(ours, name, None) for name in scoring)
        return overridden or bool(self._added_weights())
