"""A compiled library that cannot be loaded: the cause, and the cure on that system."""

import sys

_REDISTRIBUTABLE = (
    "Install Microsoft's latest Visual C++ Redistributable (x64), from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe, and try again."
)
# By words of the dynamic loader's, or of Python's about it, that are never translated.
_CURES = {
    "DLL load failed": _REDISTRIBUTABLE,
    'Error loading "': _REDISTRIBUTABLE,  # torch loads its own DLLs
    "dlopen(": "It needs macOS 14 or later, and a build for this Mac's processor.",
    "GLIBC": "It needs a Linux with glibc 2.28 or later.",
}
# The NTSTATUS with which Windows ends a process.
_STATUSES = {
    0xC000007B: "A DLL is for another processor",
    0xC0000135: "A DLL is missing",
    0xC0000139: "A DLL is too old",
    0xC0000142: "A DLL failed to start",
}
_ACCESS_VIOLATION = 0xC0000005


def explain_import(error: BaseException, remedy: str) -> str | None:
    """None if this is another kind of fault. `remedy` is for a missing or damaged package."""
    causes = [error]  # numpy and scipy put pages of advice around the loader's error
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    for cause in reversed(causes):
        text = " ".join(str(cause).split())
        cure = next((cure for words, cure in _CURES.items() if words in text), None)
        if cure and isinstance(cause, ImportError | OSError):
            return f"A library could not be loaded ({text[:200]}). {cure}"
    if isinstance(error, ModuleNotFoundError):
        return f"{sys.executable} lacks {error.name}. {remedy}"
    if isinstance(error, ImportError):
        return f"A library could not be loaded ({' '.join(str(error).split())[:200]}). {remedy}"
    return None


def explain_status(status: int) -> str | None:
    """Of a worker that died. None if it tells of no library."""
    if status == _ACCESS_VIOLATION:
        cause = "If every texture does that, ONNX Runtime has met an old msvcp140.dll."
        return f"The worker process crashed (status 0x{status:X}). {cause} {_REDISTRIBUTABLE}"
    if status in _STATUSES:
        return f"{_STATUSES[status]} (status 0x{status:X}). {_REDISTRIBUTABLE}"
    return None
