"""Vectors of sentences and of their pieces, made as the model's sentence-transformers files say."""

import json
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize

from lightning_upsa.errors import Unavailable, UpsaError
from lightning_upsa.models.hub import first_line, model_file
from lightning_upsa.models.pieces import by_length, longest_input
from lightning_upsa.states.sources import pad

SETTING = "models.similarity"
# (L, H) -> (H,), under each mode's name and its older flag, in the order in which flagged modes are joined.
POOLS: dict[tuple[str, str], Callable[[Tensor], Tensor]] = {
    ("cls", "cls_token"): lambda x: x[0],
    ("max", "max_tokens"): lambda x: x.amax(0),
    ("mean", "mean_tokens"): lambda x: x.mean(0),
    ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens"): lambda x: x.sum(0) / len(x) ** 0.5,
    ("weightedmean", "weightedmean_tokens"): lambda x: x.flip(0).cumsum(0).mean(0) * 2 / (len(x) + 1),
    ("lasttoken", "lasttoken"): lambda x: x[-1],
}


class Encoder(nn.Module):
    """Changes neither itself nor its tokenizer when it is used, so threads can share it."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer, name = model, tokenizer, model.name_or_path
        try:
            modules = _modules(name)
            settings = _settings(name, "sentence_bert_config.json")
            self.limit = settings.get("max_seq_length") or longest_input(model, tokenizer)
            self.lower = settings.get("do_lower_case", False)
            kinds = [kind for kind, _ in modules]
            if modules and kinds[:2] != ["Transformer", "Pooling"]:
                raise ValueError(f"its modules are {', '.join(kinds)}")
            pooling = modules[1][1] if modules else "1_Pooling"
            self.modes = _modes(_settings(name, f"{pooling}/config.json", needed=bool(modules)))
            self.head = nn.Sequential(*(_layer(name, *module) for module in modules[2:]))
        except (UpsaError, MemoryError):
            raise
        except Exception as error:  # each file format raises types of its own
            raise Unavailable(f"cannot run the encoder {name} ({first_line(error)}): give {SETTING} another") from None
        self.head.to(model.device, torch.float32).eval().requires_grad_(False)

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, list[Tensor]]:
        """`embed` and `tokens`, from one pass. There must be a text."""
        states = self._states(texts)
        pooled = torch.stack([torch.cat([POOLS[mode](hidden) for mode in self.modes]) for hidden, _ in states])
        return normalize(self.head(pooled), dim=1), [normalize(hidden[own], dim=1) for hidden, own in states]

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors. -> (N, D)"""
        return self(texts or [""])[0][: len(texts)]

    def tokens(self, texts: Sequence[str]) -> list[Tensor]:
        """The unit vectors of each text's pieces, without those that the tokenizer adds. -> N of (L, H)"""
        return self(texts)[1] if texts else []

    def _states(self, texts: Sequence[str]) -> list[tuple[Tensor, slice]]:
        """Each text's last layer, and where its own pieces lie. Asked to pad or cut, a tokenizer would change."""
        texts = [text.lower() if self.lower else text for text in texts]
        found = self.tokenizer(texts, return_special_tokens_mask=True, verbose=False)
        lines, spans, filler = [], [], self.tokenizer.pad_token_id or 0
        for line, added in zip(found["input_ids"], found["special_tokens_mask"], strict=True):
            start, excess = [*added, 0].index(0), max(len(line) - self.limit, 0)
            stop = start + added.count(0)
            if excess:
                warnings.warn(
                    "A sentence is too long for the encoder, which compares its beginning only.", stacklevel=1
                )
            lines.append(line[: stop - excess] + line[stop:] or [filler])
            spans.append(slice(start, stop - excess))
        states: dict[int, Tensor] = {}
        for batch in by_length([*map(len, lines)], self.model):
            pieces = pad([lines[index] for index in batch], -1).to(self.model.device)
            output = self.model(input_ids=pieces.masked_fill(pieces < 0, filler), attention_mask=(pieces >= 0).long())
            states.update(zip(batch, output.last_hidden_state.float(), strict=True))
        return [(states[index][: len(line)], spans[index]) for index, line in enumerate(lines)]


class Normalize(nn.Module):
    forward = staticmethod(partial(normalize, dim=1))


def _settings(name: str, file: str, needed: bool = False) -> Any:
    path = model_file(name, file, SETTING)
    if needed and not path:
        raise ValueError(f"it lacks {file}")
    return json.loads(path.read_bytes()) if path else {}


def _modules(name: str) -> list[tuple[str, str]]:
    """Each module's class and folder. A class from another library keeps its whole name, and so is refused."""
    modules = _settings(name, "modules.json")
    return [(re.sub(r"^sentence_transformers\..*\.", "", module["type"]), module["path"]) for module in modules]


def _modes(settings: dict[str, Any]) -> list[tuple[str, str]]:
    named, known = settings.get("pooling_mode"), {mode[0]: mode for mode in POOLS}
    names = [named] if isinstance(named, str) else named
    names = names or [name for name, flag in POOLS if settings.get(f"pooling_mode_{flag}")] or ["mean"]
    if unknown := set(names) - set(known):
        raise ValueError(f"it pools by {min(unknown)}")
    return [known[name] for name in names]


def _layer(name: str, kind: str, folder: str) -> nn.Module:
    if kind in ("Normalize", "Dropout"):
        return Normalize() if kind == "Normalize" else nn.Identity()
    if kind != "Dense":
        raise ValueError(f"it has a {kind} module")
    settings = _settings(name, f"{folder}/config.json", needed=True)
    activation = settings.get("activation_function", "torch.nn.Tanh")
    ends = {settings.get(f"module_{end}_name") for end in ("input", "output")} - {None, "sentence_embedding"}
    if ends or settings.get("use_residual") or not activation.startswith("torch.nn."):
        raise ValueError(f"{folder} is more than a linear layer and one of torch's activations")
    if not (path := model_file(name, f"{folder}/model.safetensors", SETTING)):
        raise ValueError(f"{folder} has no safetensors")
    linear = nn.Linear(settings["in_features"], settings["out_features"], settings.get("bias", True), device="meta")
    layer = nn.Sequential(OrderedDict(linear=linear, activation_function=getattr(nn, activation.split(".")[-1])()))
    layer.load_state_dict(load_file(path), assign=True)
    return layer
