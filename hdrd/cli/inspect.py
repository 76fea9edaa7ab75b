from hdrd.cli.check import BaseOption, run
from hdrd.cli.common import JsonOption, RootOption, hdr_root


def command(base: BaseOption = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    run(hdr_root(root), base, as_json=as_json, save=False)
