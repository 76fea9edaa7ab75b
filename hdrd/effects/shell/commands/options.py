"""Reads a program's options the way getopt does."""

from msgspec import Struct, field


class Arguments(Struct):
    operands: list[str] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    """By each option's first name, in the order they last appeared."""

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def any_of(self, names: str) -> bool:
        return not self.values.keys().isdisjoint(names.split())

    def only(self, names: str) -> bool:
        return self.values.keys() <= set(names.split())

    def last_of(self, names: str) -> str:
        """Which of these options, that override each other, came last."""
        return next((name for name in reversed(self.values) if name in names.split()), "")

    def get(self, name: str, default: str = "") -> str:
        return self.values[name][-1] if name in self.values else default

    def every(self, name: str) -> list[str]:
        return self.values.get(name, [])


class Options:
    """Declared like `"t|target-directory= i|in-place? f|force"`: `=` takes a value, `?` an attached one.

    An option that is not declared is a switch under its own name.
    """

    def __init__(self, declaration: str = "", *, in_order: bool = False) -> None:
        self._in_order = in_order
        """The first operand ends the options, as for a program that runs another."""
        self._options: dict[str, tuple[str, str]] = {}
        for option in declaration.split():
            names = option.rstrip("=?").split("|")
            self._options.update(dict.fromkeys(names, (names[0], option[-1] if option[-1] in "=?" else "")))

    def read(self, words: list[str]) -> Arguments:
        """`words` starts with the program's name."""
        arguments = Arguments()
        values = arguments.values
        remaining = iter(words[1:])
        for word in remaining:
            if word == "--":
                arguments.operands += remaining
            elif word.startswith("--"):
                written, equals, value = word[2:].partition("=")
                name, takes = self._options.get(written, (written, ""))
                values[name] = values.pop(name, [])
                values[name].append(next(remaining, "") if takes == "=" and not equals else value)
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    name, takes = self._options.get(letter, (letter, ""))
                    value = word[at:] if takes else ""
                    values[name] = values.pop(name, [])
                    values[name].append(next(remaining, "") if takes == "=" and not value else value)
                    if takes:
                        break
            else:
                arguments.operands.append(word)
                if self._in_order:
                    arguments.operands += remaining
        return arguments


SWITCHES = Options()
