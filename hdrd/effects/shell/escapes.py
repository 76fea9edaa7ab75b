"""Backslash escapes, as `$'...'`, `printf` and `echo -e` read them."""

import re

from hdrd.effects.files import decode

_OTHERS = r"|x([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8})|(.))"
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})" + _OTHERS, re.DOTALL)
_ECHO_ESCAPE = re.compile(r"\\(?:(0[0-7]{0,3})" + _OTHERS, re.DOTALL)
CONTROLS = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))


def unescaped(text: str, *, echo: bool = False) -> str:
    def meaning(found: re.Match[str]) -> str:
        octal, hexadecimal, unicode, other = found.groups()
        if octal or hexadecimal:
            return decode(bytes([int(octal, 8) & 255 if octal else int(hexadecimal, 16)]))
        if unicode:
            code = int(unicode[1:], 16)
            return chr(code) if code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
        return other if other in "'\"?" and not echo else CONTROLS.get(other, found[0])

    return (_ECHO_ESCAPE if echo else _ESCAPE).sub(meaning, text)
