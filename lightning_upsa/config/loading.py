"""Layers of settings, merged in order: a later one wins."""

from collections.abc import Container, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lightning_upsa.config.limits import DEEPEST, TOO_DEEP
from lightning_upsa.config.methods import TASK_METHODS
from lightning_upsa.config.schema import Config
from lightning_upsa.config.search import LSTM
from lightning_upsa.config.yamls import parse_yaml, read_yaml
from lightning_upsa.errors import UpsaError

Layer = str | Path | Mapping[str, Any] | Config
"""A shipped config's name, a YAML file, or settings. A key may be dotted, as in `search.steps`."""

IF_LSTM, IF_PRETRAINED = CASES = "if_lstm", "if_pretrained"
"""The keys of a layer's further settings for each kind of fluency model. A pretrained one costs far more."""

_ADVICE = {  # for the slips that a nearest key or a list of values would not mend
    "recipe": "name a method, or your function, under `method`, and a task under `task`",
    "effort": "give quick, standard, best or distilled. To do without the writer, set method=word-search",
}


def conf_folder() -> Path:
    """The shipped configs: inside the wheel, or beside the package in a checkout."""
    package = Path(__file__).parent.parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def resolve(*layers: Layer) -> Config:
    read = [*map(read_layer, layers)]
    config, other = (_validated(read, case) for case in CASES)
    if config.models.fluency != LSTM:
        config, other = other, config
    own = flattened(config.model_dump())
    config._otherwise = {key: value for key, value in flattened(other.model_dump()).items() if value != own.get(key)}
    return config


def layered(base: Sequence[Layer], layers: Sequence[Layer], task: str | None = None) -> list[Layer]:
    """Return `base`, then the shipped configs of a task and a method that it was not made for, to go under `layers`."""
    under, stored = list(base), resolve(*base)
    if (task := task or resolve(*base, *layers).task) != stored.task:
        under += [task, *[{"effort": "standard"}] * (stored.effort == "distilled")]  # that writer knows one task
    wanted = shipped_for(resolve(*under, *layers))
    return [*under, wanted] if wanted and wanted != shipped_for(resolve(*under)) else under


def shipped_for(config: Config) -> str | None:
    """Return the name of the shipped config that is tuned for a config's method, if there is one."""
    if config.method in TASK_METHODS:
        return config.task
    return config.method if config.method in _shipped() else None


def read_layer(layer: Layer) -> Mapping[str, Any]:
    """A resolved config brings its settings for the other case, so that it acts as the layers that made it would."""
    if isinstance(layer, Config):
        other = IF_PRETRAINED if layer.models.fluency == LSTM else IF_LSTM
        return layer.model_dump() | ({other: layer._otherwise} if layer._otherwise else {})
    return layer if isinstance(layer, Mapping) else _read(str(layer))


def differences(one: Config, other: Config) -> set[str]:
    """The dotted keys whose values differ."""
    theirs = flattened(other.model_dump())
    return {key for key, value in flattened(one.model_dump()).items() if value != theirs.get(key)}


def known(layer: Mapping[str, Any], without: Container[str] = ()) -> tuple[dict[str, Any], list[str]]:
    """The settings that this version has, and the keys of the others. The sections in `without` are dropped."""
    keys, flat = flattened(Config().model_dump()), flattened({key: layer[key] for key in layer if key not in CASES})
    flat = {key: value for key, value in flat.items() if key.partition(".")[0] not in without}
    kept, unknown = {key: flat[key] for key in flat if key in keys}, [key for key in flat if key not in keys]
    for case in CASES:
        if isinstance(layer.get(case), Mapping):
            kept[case], more = known(layer[case], without)
            unknown += more
    return kept, unknown


def _validated(layers: Iterable[Mapping[str, Any]], case: str) -> Config:
    settings: dict[str, Any] = {}
    for layer in layers:
        _merge(settings, {key: value for key, value in layer.items() if key not in CASES})
        if isinstance(layer.get(case), Mapping):
            _merge(settings, layer[case])
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise UpsaError(_explain(error.errors()[0])) from None


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """The layer that `--set KEY=VALUE` flags make."""
    layer = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UpsaError(f"--set {pair} has no value: write it like --set search.steps=50")
        layer[key] = parse_yaml(value, f"--set {_cut(' '.join(pair.splitlines()))}")
    return layer


def variants(path: Path) -> dict[str, Mapping[str, Any]]:
    """Named layers, from a YAML file."""
    named = _read(str(path))
    if len(named) < 2 or not all(isinstance(layer, Mapping) for layer in named.values()):
        raise UpsaError(f"{path} does not hold two or more variants: write lines like `short: {{search.steps: 10}}`")
    return {str(name): layer for name, layer in named.items()}


def variant_layers(variant: Mapping[str, Any]) -> list[Layer]:
    """A variant may build on a shipped config or a file, which it names under `config`."""
    rest = {key: value for key, value in variant.items() if key != "config"}
    return [str(variant["config"]), rest] if "config" in variant else [rest]


def _read(name: str) -> Mapping[str, Any]:
    if name in _shipped():
        return _shipped()[name]
    path = Path(name)
    if not path.is_file():
        raise UpsaError(f"no config named {name}: give a YAML file or one of {', '.join(_shipped())}")
    settings = read_yaml(path) or {}
    if not isinstance(settings, dict):
        raise UpsaError(f"{name} holds no settings: write lines like `search: {{steps: 50}}`")
    return settings


@cache
def _shipped() -> dict[str, dict[str, Any]]:
    """So that one recipe can replace another, each first resets every key that any of them sets, but the models."""
    files = {path.stem: read_yaml(path) for path in sorted(conf_folder().glob("*.yaml"))}
    defaults = Config().model_dump()
    blank = {
        f"{section}.{key}": defaults[section][key]
        for file in files.values()
        if "task" in file
        for section, values in (*file.items(), *file.get(IF_PRETRAINED, {}).items())
        if isinstance(defaults.get(section), dict) and section != "models"
        for key in values
    }
    whole = {name: blank | file if "task" in file else file for name, file in files.items()}
    # A file that `extends` a recipe gives only what differs.
    return {
        name: _joined(whole[file.pop("extends")], file) if "extends" in file else file for name, file in whole.items()
    }


def _joined(*layers: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for layer in layers:
        _merge(settings, layer)
    return settings


def _cut(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def _merge(settings: dict[str, Any], layer: Mapping[str, Any], depth: int = 1) -> None:
    if depth > DEEPEST:  # each dot in a key is a level
        raise UpsaError(f"a config key {TOO_DEEP}")
    for dotted, value in layer.items():
        key, _, rest = str(dotted).partition(".")
        if rest:
            value = {rest: value}
        if isinstance(value, Mapping):
            if not isinstance(settings.get(key), dict):
                settings[key] = {}
            _merge(settings[key], value, depth + 1)
        else:
            settings[key] = value


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"])) or "the settings"
    if key in _ADVICE:
        return f"{key} cannot be {_cut(repr(problem['input']))}: {_ADVICE[key]}"
    if problem["type"] != "extra_forbidden":
        hidden = isinstance(problem["input"], dict) or key in ("endpoint", "endpoint.url")  # a URL may hold a secret
        value = "as given" if hidden else _cut(repr(problem["input"]))
        return f"{key} cannot be {value}: {problem['msg'].removeprefix('Value error, ').lower()}"
    close = get_close_matches(key, [*Config.model_fields, *flattened(Config().model_dump())], n=1, cutoff=0.5)
    return f"unknown config key {key}: " + (f"did you mean {close[0]}?" if close else "`upsa config` lists the keys")


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested settings by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat
