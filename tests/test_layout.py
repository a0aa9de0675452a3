"""The rules of docs/architecture.md."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(folder):
    """(file, top-level package) for every absolute import."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield path, node.module.split(".")[0]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("texgen", {"texgen", "texgen_training", "texgen_export", "torch", "onnx", "bpy"}),
        ("export", {"texgen_training", "bpy", "typer", "rich"}),
        ("training", {"bpy", "typer", "rich", "pickle"}),
        ("blender_addon", {"texgen_training", "texgen_export", "onnxruntime", "scipy", "PIL"}),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [(path, name) for path, name in found if name in forbidden] == []


def test_the_runtime_names_training_in_one_place_and_the_terminal_in_one_folder():
    files = (ROOT / "texgen").rglob("*.py")
    assert [p.name for p in files if "texgen_training" in p.read_text("utf-8")] == [
        "training_extra.py"
    ]
    assert {p.parent.name for p, name in imports("texgen") if name in ("typer", "rich")} == {"cli"}


def test_the_addon_reaches_the_runtime_only_in_its_worker():
    assert {path.name for path, name in imports("blender_addon") if name == "texgen"} == {"jobs.py"}


def test_importing_texgen_and_its_jobs_loads_nothing_heavy():
    loaded = python("import sys, texgen, texgen.jobs; print(*sys.modules)").stdout.split()
    assert "texgen.jobs" in loaded
    assert not {"scipy", "onnxruntime", "torch", "typer", "rich", "OpenImageIO"} & set(loaded)


def test_the_runtime_works_as_a_subpackage():
    shutil.copytree(ROOT / "texgen", "addon/runtime")
    result = python(
        "import sys; sys.modules['texgen'] = None\n"
        "from addon.runtime.jobs import run_job; run_job('tile', {'size': '64'})"
    )
    assert Path("bricks.png").exists(), result.stderr
