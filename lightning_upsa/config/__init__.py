"""Every setting, validated, and the YAML files that fill them. Free of torch."""

from lightning_upsa.config.loading import conf_folder, resolve
from lightning_upsa.config.schema import Config

__all__ = ["Config", "conf_folder", "resolve"]
