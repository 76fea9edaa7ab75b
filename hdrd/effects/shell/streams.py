"""What a file descriptor can stand for. A descriptor that is None leads nowhere that matters."""

from msgspec import Struct, field

from hdrd.effects.files import Data


class Source(Struct):
    data: Data
    doubt: int = 0
    """How deep in uncertain branches it was opened; deeper ones may or may not read from it."""
    position: int = 0
    written: str = ""
    """A heredoc's text before expansion."""
    text: str = ""
    """A heredoc's text, which may be known in part."""

    def rest(self) -> Data:
        if not isinstance(self.data, bytes):
            return self.data
        start, self.position = self.position, len(self.data)
        return self.data[start:]


class Capture(Struct):
    """A pipe, or the output of a substitution."""

    doubt: int
    """How deep in uncertain branches it was opened; what deeper ones write may or may not arrive."""
    pieces: list[Data] = field(default_factory=list)


class OutputFile(Struct):
    path: str


Stream = Source | Capture | OutputFile | None
