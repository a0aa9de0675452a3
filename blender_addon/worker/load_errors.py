"""A worker that Windows ends over a DLL, before the runtime can say why: the cause and the cure."""

_REDISTRIBUTABLE = (
    "Install Microsoft's latest Visual C++ Redistributable (x64), from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe, and try again."
)
# The NTSTATUS with which Windows ends a process.
_STATUSES = {
    0xC000007B: "A DLL is for another processor",
    0xC0000135: "A DLL is missing",
    0xC0000139: "A DLL is too old",
    0xC0000142: "A DLL failed to start",
}
_ACCESS_VIOLATION = 0xC0000005


def explain_status(status: int) -> str | None:
    """Of a worker that died. None if it tells of no library."""
    if status == _ACCESS_VIOLATION:
        cause = "If every texture does that, ONNX Runtime has met an old msvcp140.dll."
        return f"The worker process crashed (status 0x{status:X}). {cause} {_REDISTRIBUTABLE}"
    if status in _STATUSES:
        return f"{_STATUSES[status]} (status 0x{status:X}). {_REDISTRIBUTABLE}"
    return None
