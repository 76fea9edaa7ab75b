"""The one exception that reaches people."""


class HdrError(Exception):
    """Bad input or a bad environment. The message gives the place, the cause and the next step."""


def reason(error: OSError) -> str:
    return error.strerror or str(error)
