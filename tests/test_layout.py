"""The rules of docs/architecture.md."""

import ast
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import texgen
from texgen.models.description import KINDS

ROOT = Path(__file__).parents[1]
# A folder of the runtime imports only from the rows above it.
ROWS = [
    {"errors", "lazy", "limits", "names", "plain", "progress", "seeds", "threads", "version"},
    {"image", "reuse"},
    {"output"},
    {"models"},
    {"textures", "sheets"},
    {"sprites", "painting", "terrain"},
    {"engines"},
    {"jobs"},
    {"batch"},
    {"cli"},
    {"__main__"},
]
PACKAGES = {"texgen": ROOT, "texgen_export": ROOT / "export", "texgen_training": ROOT / "training"}
PACKAGES["blender_addon"] = ROOT
MODULES = {
    ".".join(path.relative_to(home).with_suffix("").parts).removesuffix(".__init__"): path
    for package, home in PACKAGES.items()
    for path in (home / package).rglob("*.py")
}


def imported_by(module):
    """Our own modules that it imports, inside functions too."""
    package = module.split(".")[: None if MODULES[module].name == "__init__.py" else -1]
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            source = ".".join([*base, *filter(None, [node.module])])
            for name in (f"{source}.{alias.name}" for alias in node.names):
                if (found := name if name in MODULES else source) in MODULES:
                    yield found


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
        ("export", {"texgen_training", "bpy", "click", "rich"}),
        ("training", {"bpy", "click", "rich", "pickle"}),
        ("blender_addon", {"texgen_training", "texgen_export", "onnxruntime", "scipy", "PIL"}),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [(path, name) for path, name in found if name in forbidden] == []


def test_no_files_import_each_other_in_a_circle():
    graph = {module: set(imported_by(module)) for module in MODULES}
    assert "texgen.errors" in graph["texgen.jobs"]
    TopologicalSorter(graph).prepare()


def test_each_folder_of_the_runtime_imports_only_from_the_rows_above_it():
    row = {name: number for number, names in enumerate(ROWS) for name in names}
    pairs = {
        (module.split(".")[1], other.split(".")[1])
        for module in MODULES
        if module.startswith("texgen.")
        for other in imported_by(module)
    }
    assert ("jobs", "engines") in pairs
    assert [(a, b) for a, b in pairs if a != b and 0 < row[b] >= row[a]] == []


def test_the_runtime_names_training_in_one_place_and_the_terminal_in_one_folder():
    files = (ROOT / "texgen").rglob("*.py")
    assert [p.name for p in files if "texgen_training" in p.read_text("utf-8")] == [
        "training_extra.py"
    ]
    assert {p.parent.name for p, name in imports("texgen") if name in ("click", "rich")} == {"cli"}


def test_the_addon_reaches_the_runtime_only_in_its_worker():
    assert {path.name for path, name in imports("blender_addon") if name == "texgen"} == {"jobs.py"}


def test_importing_texgen_and_its_jobs_loads_nothing_heavy():
    loaded = python("import sys, texgen, texgen.jobs; print(*sys.modules)").stdout.split()
    assert "texgen.jobs" in loaded
    assert not {"numpy", "PIL", "click"} & set(loaded)
    code = "import sys, texgen.jobs; dict(texgen.jobs.JOBS); print(*sys.modules)"
    assert "texgen.jobs.tile" in (loaded := python(code).stdout.split())
    assert not {"scipy", "onnxruntime", "torch", "click", "rich", "OpenImageIO"} & set(loaded)


def test_a_models_tile_is_closed_varied_and_mapped_without_scipy():
    result = python(
        "import sys; from texgen.jobs import run_job\n"
        "run_job('tile', {'material': 'planks', 'size': '96', 'maps': True, 'variants': 1})\n"
        "import texgen.textures.cropping; print(*sys.modules)"
    )
    assert "onnxruntime" in (loaded := result.stdout.split()), result.stderr
    assert not {"scipy", "OpenImageIO", "texgen.jobs.paint"} & set(loaded)


def test_listing_the_models_loads_no_picture_reader_and_no_writer():
    result = python("import sys, texgen.jobs as j; j.run_job('models', {}); print(*sys.modules)")
    assert "texgen.sprites.dcgan" in (loaded := result.stdout.split()), result.stderr
    assert not {"texgen.image.reading", "texgen.output.transaction", "onnxruntime"} & set(loaded)


def test_every_public_name_and_kind_of_model_is_where_its_table_says():
    assert all(hasattr(texgen, name) for name in texgen.__all__)
    assert [kind.KIND for kind in KINDS.values()] == list(KINDS)


def test_the_runtime_works_as_a_subpackage():
    shutil.copytree(ROOT / "texgen", "addon/runtime")
    result = python(
        "import sys; sys.modules['texgen'] = None\n"
        "from addon.runtime.jobs import run_job; run_job('tile', {'size': '64'})"
    )
    assert Path("bricks.png").exists(), result.stderr
