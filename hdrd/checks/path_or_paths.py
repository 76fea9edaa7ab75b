"""What the kinds that take either `path` or `paths` share."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import UNSET, UnsetType

from hdrd.checks.base import FileCheck, Files
from hdrd.checks.fields import Flag, Globs, Path, Schema3
from hdrd.errors import HdrError
from hdrd.files.globs import GlobSet


class PathOrPaths(FileCheck, frozen=True):
    path: Annotated[Path, Flag("")] | UnsetType = UNSET
    paths: Annotated[Globs, Schema3] | UnsetType = UNSET

    @property
    def covered(self) -> str:
        """What it covers, for messages."""
        return self.path or str(GlobSet(self.paths or ()))

    @classmethod
    def fits_path(cls, flag: str, files: Files) -> bool:
        """Whether a lone `--path` can be written as `path`, which schema 2 has."""
        return True

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.path is UNSET and self.paths is UNSET:
            yield "", "missing field `path`, or `paths` in schema 3"
        elif self.path is not UNSET and self.paths is not UNSET:
            yield "", "takes `path` or `paths`, but not both"

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        fields = earlier | given
        if globs := given.get("paths"):
            fields.pop("path", None)
            is_plain = len(globs) == 1 and not globs[0].startswith("!") and cls.fits_path(globs[0], files)
            if is_plain and "paths" not in earlier:
                fields["path"] = fields.pop("paths")[0]
        if not fields.keys() & {"path", "paths"}:
            raise HdrError(f"{cls.__struct_config__.tag} needs --path.")
        return fields

    @classmethod
    def schema_extras(cls) -> dict[str, Any]:
        return {"oneOf": [{"required": ["path"]}, {"required": ["paths"]}]}
