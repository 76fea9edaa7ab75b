from hdrd.cli.check import BaseOption, StagedOption, run
from hdrd.cli.common import JsonOption, RootOption, hdr_root


def command(
    base: BaseOption = None,
    staged: StagedOption = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    run(hdr_root(root), base, staged=staged, as_json=as_json, save=False)
