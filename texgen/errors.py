"""Faults that the user can mend. Each message is one line that names the file and the cause."""


class TexgenError(Exception):
    """Bad input, or work that could not be done."""


class UsageError(TexgenError):
    """A wrong call: an option that is out of range, or at odds with another."""
