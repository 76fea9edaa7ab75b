"""The `[records]` and `[lint]` tables of `.hdr/config.toml`."""

import os

import msgspec
from msgspec import Struct, field

from hdrd.errors import HdrError, reason
from hdrd.files.view import read_regular

CONFIG_FILE = ".hdr/config.toml"


class RecordSettings(Struct, forbid_unknown_fields=True):
    dir: str | list[str] = []
    vault: str = ""
    main_branch: str = ""


class LintSettings(Struct, forbid_unknown_fields=True):
    disable: list[str] = []
    enable: list[str] = []


class Config(Struct):
    records: RecordSettings = field(default_factory=RecordSettings)
    lint: LintSettings = field(default_factory=LintSettings)


def load_config(root: str) -> Config:
    path = f"{root}/{CONFIG_FILE}"
    if not os.path.lexists(path):
        return Config()
    try:
        return msgspec.toml.decode(read_regular(path, 1 << 20).decode("utf-8-sig"), type=Config)
    except OSError as error:
        raise HdrError(f"{CONFIG_FILE}: {reason(error)}") from None
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise HdrError(
            f"{CONFIG_FILE}: {error}\nIt is UTF-8 TOML, with dir, vault and main_branch under [records] "
            "and disable and enable under [lint]."
        ) from None
