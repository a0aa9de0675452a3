"""Faults that the user can mend. Each message is one line that names the file and the cause."""


class TexgenError(Exception):
    """Bad input, or work that could not be done."""


class UsageError(TexgenError):
    """A wrong call: an option that is out of range, or at odds with another."""


def one_line(error: TexgenError | OSError | MemoryError) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'a file'}: {error.strerror or error}"
    return (
        "out of memory; try a smaller --size or --scale"
        if isinstance(error, MemoryError)
        else str(error)
    )
