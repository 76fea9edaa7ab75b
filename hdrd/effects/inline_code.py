"""Code that a call spells out for an interpreter (`python -c`, a heredoc), and the files it names."""

import re

from hdrd.effects.files import name_of
from hdrd.effects.model import Command

_CODE_FLAGS = {
    **dict.fromkeys(["python", "pypy", "py"], r"-[A-Za-z]*c"),
    **dict.fromkeys(["node", "nodejs", "bun", "tsx", "ts-node"], r"-[ep]+|--eval=?|--print=?"),
    **dict.fromkeys(["ruby", "perl"], r"-[A-Za-z0-9]*?[eE]"),
    **dict.fromkeys(["Rscript", "lua", "julia", "elixir"], r"-e"),
    "php": r"-r",
    "deno": r"eval",
}
_FLAG_OF = {name: re.compile(flag) for name, flag in _CODE_FLAGS.items()}
_LITERAL = re.compile(r"""(?=(["'`])([^"'`\n\0]{1,1024})\1)""")
_JOINT = re.compile(r"""["']\)?\s*[,/]\s*["']""")
_WRITING = re.compile(
    r"""[,(=]\s*["'](?:[wax][bt+]{0,2}|r[bt]?\+b?|>>?[^"']*)["']\s*[,)]|inplace\s*=\s*(?:True|1)"""
    r"|\b(?:write_(?:text|bytes)|(?:write|append)(?:Text)?File|createWriteStream|file_put_contents"
    r"|(?:File|IO|Bun)\.(?:write|binwrite|delete)|FileUtils\.|(?:os|Deno)\.(?:remove|replace|truncate)"
    r"|shutil\.(?:copy|move|rmtree)|unlink|rename(?:Sync)?\(|rmSync|copyFile|to_(?:csv|json)\()"
)
_MAX_NAMES = 500


def inline_code(command: Command) -> str:
    """Empty if the command is no interpreter, or runs a file or a module."""
    flag = _FLAG_OF.get(name_of(command[0]).rstrip("0123456789."))
    if flag is None:
        return ""
    for at, word in enumerate(command[1:], 1):
        if found := flag.match(word):
            return "\n".join([word[found.end() :], *command[at + 1 :]])
        if word == "-":
            break
        if not word.startswith("-") and command[at - 1] not in (
            "-W",
            "-X",
            "-r",
            "-I",
            "run",
            "--input-type",
        ):
            return ""
    return command.stdin or ""


def names_in(command: Command) -> list[str]:
    """What may be a path in a command's inline code: its string literals, also joined, and its arguments."""
    if not (code := inline_code(command)):
        return []
    texts = code, _JOINT.sub("/", code)
    names = [found[2] for text in texts for found in _LITERAL.finditer(text)]
    names += [word for word in command[2:] if "\n" not in word]
    return list(dict.fromkeys(names))[:_MAX_NAMES]


def seems_to_write(command: Command) -> bool:
    """Whether its inline code opens a file for writing, or removes, moves or copies one."""
    return bool(_WRITING.search(inline_code(command)))
