"""The hatch build hook that puts `hdr-hook` in the wheel: compiled if possible, else the Python twin."""

import importlib.resources
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_HERE = Path(__file__).parent
_BARE_RUNTIME = _HERE / "native" / "bare_linux.c"
_SOURCES = sorted(set((_HERE / "native").glob("*.c")) - {_BARE_RUNTIME})
BARE = (
    *("-static", "-nostdlib", "-fno-builtin", "-fno-stack-protector", "-U_FORTIFY_SOURCE"),
    *("-fno-asynchronous-unwind-tables", "-s", str(_BARE_RUNTIME)),
)
# Each segment is a mapping that the kernel makes and removes at every call.
_FEW_SEGMENTS = "-Wl,-z,noseparate-code,-z,norelro"
# The keys are zig's targets. A Linux client needs no libc, and would run on musl too, but google-re2 and
# ast-grep-py have no musl wheels: a musllinux tag would promise an install that needs C++ and Rust.
RELEASE_TAGS = {
    "x86_64-linux-musl": "manylinux_2_17_x86_64",
    "aarch64-linux-musl": "manylinux_2_17_aarch64",
    "x86_64-macos.11.0": "macosx_11_0_x86_64",
    "aarch64-macos.11.0": "macosx_11_0_arm64",
}


def build_stamp(version: str) -> str:
    """Text that sorts by version, then by the time of the build."""
    numbers = [*re.findall(r"\d+", re.split(r"[^\d.]", version)[0]), "0", "0"][:3]
    built = int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    return ".".join([*(number.zfill(4) for number in numbers), f"{built:011}"])


def compile_client(output: Path, stamp: str, flags: Sequence[str], compiler: Sequence[str] = ()) -> None:
    compiler = compiler or shlex.split(os.environ.get("CC") or "cc")
    command = [*compiler, "-std=gnu11", "-Os", f'-DHDR_BUILD="{stamp}"', *flags, *map(str, _SOURCES)]
    subprocess.run([*command, "-o", str(output)], check=True)


def write_twin(output: Path, stamp: str) -> None:
    output.write_text((_HERE / "hook.py").read_text().replace("hdr-build:0", f"hdr-build:{stamp}"))
    output.chmod(0o755)


def _compile_for_this_machine(output: Path, stamp: str) -> bool:
    """Try the fastest kind of program first, and keep the first that runs."""
    for flags in ((*BARE, _FEW_SEGMENTS), BARE, ("-static",), ()) if sys.platform == "linux" else ((),):
        try:
            compile_client(output, stamp, flags)
            if subprocess.run([output, "--help"], capture_output=True).stderr.startswith(b"usage:"):
                return True
        except PermissionError:
            return output.exists()  # The temporary folder may forbid running programs.
        except (OSError, subprocess.CalledProcessError):
            continue
    return False


def _compile_for_release(output: Path, stamp: str, target: str) -> None:
    if target not in RELEASE_TAGS:
        raise ValueError(f"HDR_TARGET={target}: choose one of {', '.join(RELEASE_TAGS)}")
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", target]
    flags = []
    if "linux" in target:
        # With -nostdlib, zig also forgets where its musl headers are.
        headers = importlib.resources.files("ziglang") / "lib/libc/include"
        flags = [*BARE, f"-isystem{headers}/{target}", f"-isystem{headers}/generic-musl"]
    compile_client(output, stamp, flags, zig)


class ClientBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return ["ziglang"] if os.environ.get("HDR_TARGET") else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        client = Path(self._folder.name, "hdr-hook")
        stamp = build_stamp(self.metadata.version)
        build_data["shared_scripts"][str(client)] = client.name
        if target := os.environ.get("HDR_TARGET"):
            _compile_for_release(client, stamp, target)
            platform = RELEASE_TAGS[target]
        elif _compile_for_this_machine(client, stamp):
            platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
        else:
            self.app.display_warning("No working C compiler: hdr-hook will be the slower Python client.")
            write_twin(client, stamp)
            return
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
