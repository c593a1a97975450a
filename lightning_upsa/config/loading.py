"""Read layers of settings and merge them in order, so that a later one wins."""

from collections.abc import Container, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from lightning_upsa.config.limits import DEEPEST, TOO_DEEP
from lightning_upsa.config.methods import TASK_METHODS, WRITER
from lightning_upsa.config.retired import advice_on_retired
from lightning_upsa.config.schema import Config
from lightning_upsa.config.search import LSTM
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.config.yamls import parse_yaml, read_yaml
from lightning_upsa.errors import UpsaError

if TYPE_CHECKING:
    from lightning_upsa.tasks.base import Task

Layer = str | Path | Mapping[str, Any] | Config
"""A shipped config's name, a YAML file, or settings. A key may be dotted, as in `search.steps`."""

IF_LSTM, IF_PRETRAINED = CASES = "if_lstm", "if_pretrained"
"""The keys of a layer's further settings for each kind of fluency model. A pretrained one costs far more."""

ANY_TASK = {"method": WRITER, "search.by_sentence": True, "search.result": "best", "guide.mix": "product"}
"""What a task with no shipped config starts from."""

_ADVICE = {  # for the mistakes that a nearest key or a list of values would not mend
    "effort": "give quick, standard, best or distilled. To do without the writer, set method=word-search",
    "search.rule": "give annealing, hill-climbing, sampling or tree. To search a VAE's vector, set method=latent",
}


def conf_folder() -> Path:
    """Return the folder of the shipped configs: inside the wheel, or beside the package in a checkout."""
    package = Path(__file__).parent.parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def resolve(*layers: Layer) -> Config:
    """Return the validated config that results from merging the layers in order."""
    read = [*map(read_layer, layers)]
    config, other = (_merge_and_validate(read, case) for case in CASES)
    if config.models.fluency != LSTM:
        config, other = other, config
    own = flatten_settings(config.model_dump())
    config._otherwise = {
        key: value for key, value in flatten_settings(other.model_dump()).items() if value != own.get(key)
    }
    return config


def base_layers(base: Sequence[Layer], layers: Sequence[Layer], task: str | None = None) -> list[Layer]:
    """Return the layers to put under the user's `layers`.

    They are `base`, and then the usual settings of the task and of the method, if `base` was made for others.
    """
    under, asked = list(base), resolve(*base, *layers)
    if asked.tasks:
        under.append({"tasks": asked.tasks})
    if (task := task or asked.task) != (stored := resolve(*under)).task:
        under.append(_task_settings(asked.task_named(task)))
        if stored.effort == "distilled":  # that writer knows one task
            under.append({"effort": "standard"})
    wanted = usual_settings(resolve(*under, *layers))
    return [*under, wanted] if wanted and wanted != usual_settings(resolve(*under)) else under


def usual_settings(config: Config) -> Mapping[str, Any]:
    """Return the layer that is tuned for a config's task and method. Some methods have an empty one."""
    return _task_settings(config.task_class) if config.method in TASK_METHODS else _shipped().get(config.method, {})


def _task_settings(task: "type[Task]") -> dict[str, Any]:
    """Return the shipped config of the task, or of a built-in one that it subclasses, under its own `settings`."""
    names = (name for name, one in built_in_tasks().items() if issubclass(task, one) and name in _shipped())
    start = _shipped()[name] if (name := next(names, None)) else _merge_layers(_recipe_defaults(), ANY_TASK)
    return _merge_layers(start, {"task": task.name}, task.settings)


def read_layer(layer: Layer) -> Mapping[str, Any]:
    """Return a layer's settings. A resolved config also brings its settings for the other kind of fluency model."""
    if isinstance(layer, Config):
        other = IF_PRETRAINED if layer.models.fluency == LSTM else IF_LSTM
        return layer.model_dump() | ({other: layer._otherwise} if layer._otherwise else {})
    return layer if isinstance(layer, Mapping) else _read(str(layer))


def differences(one: Config, other: Config) -> set[str]:
    """Return the dotted keys whose values differ."""
    theirs = flatten_settings(other.model_dump())
    return {key for key, value in flatten_settings(one.model_dump()).items() if value != theirs.get(key)}


def known_settings(layer: Mapping[str, Any], without: Container[str], task: str) -> tuple[dict[str, Any], list[str]]:
    """Return the settings that this version has or that belong to a user's `task`, and the keys of the others.

    The sections in `without` are dropped.
    """
    keys = flatten_settings(Config().model_dump())
    flat = flatten_settings({key: layer[key] for key in layer if key not in CASES})
    flat = {key: value for key, value in flat.items() if key.partition(".")[0] not in without}
    own = None if task in built_in_tasks() else task
    kept = {key: value for key, value in flat.items() if key in keys or key.partition(".")[0] == own}
    unknown = [key for key in flat if key not in kept]
    for case in CASES:
        if isinstance(layer.get(case), Mapping):
            kept[case], more = known_settings(layer[case], without, task)
            unknown += more
    return kept, unknown


def _merge_and_validate(layers: Iterable[Mapping[str, Any]], case: str) -> Config:
    """Return the config that the layers give in one of the CASES, or raise an UpsaError that explains why not."""
    settings: dict[str, Any] = {}
    for layer in layers:
        earlier = settings.get("tasks")
        _merge(settings, {key: value for key, value in layer.items() if key not in CASES})
        if isinstance(earlier, list) and isinstance(later := layer.get("tasks"), list):
            settings["tasks"] = earlier + [path for path in later if path not in earlier]
        if isinstance(layer.get(case), Mapping):
            _merge(settings, layer[case])
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise UpsaError(advice_on_retired(flatten_settings(settings)) or _explain(error.errors()[0])) from None


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """Return the layer that `--set KEY=VALUE` flags make."""
    layer = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UpsaError(f"--set {pair} has no value: write it like --set search.steps=50")
        layer[key] = parse_yaml(value, f"--set {_truncate(' '.join(pair.splitlines()))}")
    return layer


def variants(path: Path) -> dict[str, Mapping[str, Any]]:
    """Return the named layers of a YAML file."""
    named = _read(str(path))
    if len(named) < 2 or not all(isinstance(layer, Mapping) for layer in named.values()):
        raise UpsaError(f"{path} does not hold two or more variants: write lines like `short: {{search.steps: 10}}`")
    return {str(name): layer for name, layer in named.items()}


def variant_layers(variant: Mapping[str, Any]) -> list[Layer]:
    """Return a variant's layers. It may build on a shipped config or a file, which it names under `config`."""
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
def _shipped_files() -> dict[str, dict[str, Any]]:
    return {path.stem: read_yaml(path) for path in sorted(conf_folder().glob("*.yaml"))}


@cache
def _recipe_defaults() -> dict[str, Any]:
    """Return the default of every key that any recipe sets, but the models and the size of a run's vectors."""
    defaults = Config().model_dump()
    return {
        f"{section}.{key}": defaults[section][key]
        for file in _shipped_files().values()
        if "task" in file
        for section, values in (*file.items(), *file.get(IF_PRETRAINED, {}).items())
        if isinstance(defaults.get(section), dict) and section != "models"
        for key in values
        if (section, key) != ("vectors", "size")
    }


@cache
def _shipped() -> dict[str, dict[str, Any]]:
    """Return the shipped configs by name. A recipe first resets every recipe's keys, so one can replace another."""
    whole = {
        name: _recipe_defaults() | file if "task" in file else dict(file) for name, file in _shipped_files().items()
    }
    # A file that `extends` a recipe gives only what differs.
    return {
        name: _merge_layers(whole[file.pop("extends")], file) if "extends" in file else file
        for name, file in whole.items()
    }


def _merge_layers(*layers: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for layer in layers:
        _merge(settings, layer)
    return settings


def _truncate(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def _merge(settings: dict[str, Any], layer: Mapping[str, Any], depth: int = 1) -> None:
    """Merge a layer into `settings` in place, expanding its dotted keys."""
    if depth > DEEPEST:  # each dot in a key is a level
        raise UpsaError(f"a config key {TOO_DEEP}")
    if depth == 1 and "recipe" in layer:
        layer = _task_and_method(str(layer["recipe"])) | {key: layer[key] for key in layer if key != "recipe"}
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


def _task_and_method(recipe: str) -> dict[str, Any]:
    """Return the settings that a layer's `recipe` stands for: a user's function, a method, or a task by its default."""
    return {"task": recipe, "method": WRITER} if recipe in built_in_tasks() else {"method": recipe}


def _explain(problem: Mapping[str, Any]) -> str:
    """Return a one-line message for one of pydantic's validation errors."""
    key = ".".join(map(str, problem["loc"])) or "the settings"
    if key in _ADVICE:
        return f"{key} cannot be {_truncate(repr(problem['input']))}: {_ADVICE[key]}"
    if problem["type"] != "extra_forbidden":
        hidden = isinstance(problem["input"], dict) or key in ("endpoint", "endpoint.url")  # a URL may hold a secret
        value = "as given" if hidden else _truncate(repr(problem["input"]))
        return f"{key} cannot be {value}: {problem['msg'].removeprefix('Value error, ').lower()}"
    close = get_close_matches(key, [*Config.model_fields, *flatten_settings(Config().model_dump())], n=1, cutoff=0.5)
    return f"unknown config key {key}: " + (f"did you mean {close[0]}?" if close else "`upsa config` lists the keys")


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested settings as a flat dict with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten_settings(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat
