"""ONNX Runtime sessions: device selection, no telemetry, and no external data."""

import io
import os
import re
import tempfile
import threading
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..errors import Option, TexgenError, UsageError
from ..progress import warn
from ..threads import thread_limit

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_NO_CUDA = (
    "CUDA is not available to ONNX Runtime; with an NVIDIA card, uninstall onnxruntime "
    'and install "onnxruntime-gpu[cuda,cudnn]"'
)
_ON_CPU = (
    "ONNX Runtime could not use CUDA, so the CPU is used. It needs an NVIDIA card with a recent "
    'driver, and: pip install "onnxruntime-gpu[cuda,cudnn]"'
)
_STDOUT = threading.Lock()  # two threads that swap it at once would not put it back


@dataclass(frozen=True)
class Session:
    name: str
    device: str  # what really runs the graph: "cpu" or "cuda"
    _session: Any

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            return list(self._session.run(None, inputs))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise TexgenError(f"{self.name}: the model failed to run ({_brief(error)})") from error


def open_session(
    graph: bytes, name: str, device: str = "auto", small_ops: bool = False, threads: int = 0
) -> Session:
    """Load a serialised graph. `name` is for messages.

    small_ops: it is loops of thousands of small operations, as quilting and stone laying are. On a
    GPU each would be a kernel launch, and each shape a synchronisation, so "auto" is the CPU. The
    optimiser would take longer than it saves, and the cores go to windows that run side by side.
    """
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(Option("device"), f" must be auto, cpu or cuda, not {device!r}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime as ort

    ort.disable_telemetry_events()
    wants_cuda = device == "cuda" or (device == "auto" and not small_ops)
    try_cuda = wants_cuda and _CUDA in ort.get_available_providers()
    if try_cuda:
        ort.set_default_logger_severity(4)
        with _STDOUT, redirect_stdout(io.StringIO()):  # it prints each library that it misses
            ort.preload_dlls()
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads or thread_limit() or 0  # 0 is every core
    # Memory patterns preallocate one block, which wastes memory when shapes vary.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if small_ops:
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    # TF32 rounding would make the quilting search pick other patches than the CPU does.
    providers = [(_CUDA, {"use_tf32": "0"}), _CPU] if try_cuda else [_CPU]
    # External data can name any file in the working directory, so look in an empty folder.
    with tempfile.TemporaryDirectory() as empty_folder:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, empty_folder)
        try:
            session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
        except Exception as error:
            if try_cuda and device == "auto":
                on_cpu = open_session(graph, name, "cpu", threads=threads)
                warn(_ON_CPU)
                return on_cpu
            if empty_folder in str(error) or "external" in str(error).lower():
                cause = "it reads weights from other files, which texgen never allows"
            else:
                cause = f"not an ONNX model that can be loaded, or damaged ({_brief(error)})"
            raise TexgenError(f"{name}: {cause}") from error
    used = "cuda" if _CUDA in session.get_providers() else "cpu"
    if device not in ("auto", used):
        raise TexgenError(_NO_CUDA)
    if try_cuda and used == "cpu":
        warn(_ON_CPU)
    return Session(name, used, session)


def _brief(error: Exception) -> str:
    return re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(str(error).split()))[:160]
