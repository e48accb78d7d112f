"""The shape of the project: its layers, its public names and its docs."""

import ast
import inspect
import re
from collections import Counter
from graphlib import TopologicalSorter

from nightclerk.workers import registry
from tests.support import reference
from tests.support.data import ROOT

LAYERS = ["schemas", "brain", "activities", "workflows", "workers", "interfaces"]

FLOORS = [
    {"base"},
    {"store", "text"},
    {"markdown"},
    {"vault"},
    {"pages", "models"},
    {"index"},
    {"search"},
    {"brief"},
    {"conversations", "routing", "documents", "sleep", "ask", "admin"},
    {"backfill"},
    {"projections", "mending"},
    {"lint", "forget"},
    {"night"},
]
"""The folders of `brain/`, lowest first. Each imports only from the floors below its own."""
MOST_FILES_IN_A_FOLDER = 28


def imports_of(path):
    """The layer or the outside package behind each import."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from (
                next(iter([*base, *filter(None, (node.module or "").split(".")), alias.name]))
                for alias in node.names
            )


def test_imports_point_one_way_and_the_library_knows_nothing_of_temporal():
    for level, layer in enumerate(LAYERS):
        forbidden = {*LAYERS[level + 1 :], "nightclerk", *(["temporalio"] if level < 2 else [])}
        paths = list((ROOT / layer).rglob("*.py"))
        assert paths
        assert {str(path): found for path in paths if (found := forbidden & set(imports_of(path)))} == {}


def own_imports(path):
    """The source files that `path` imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                options = (
                    base / f"{alias.name}.py",
                    base / alias.name / "__init__.py",
                    base.with_suffix(".py"),
                    base / "__init__.py",
                )
                yield next(option for option in options if option.is_file())


def source_files():
    return [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def test_a_folder_of_the_library_imports_only_from_the_floors_below_it():
    floor = {name: level for level, names in enumerate(FLOORS) for name in names}
    library = ROOT / "brain"
    files = [path for path in library.rglob("*.py") if path != library / "__init__.py"]
    folder = {path: path.relative_to(library).parts[0] for path in files}
    assert set(folder.values()) == set(floor)
    upward = {
        f"{path.relative_to(library)} imports {found.relative_to(library)}"
        for path in files
        for found in own_imports(path)
        if found in folder and folder[found] != folder[path] and floor[folder[found]] >= floor[folder[path]]
    }
    assert upward == set()


def test_no_files_import_each_other_in_a_circle():
    """Raises `CycleError`, which names them."""
    graph = {path: set(own_imports(path)) - {path} for path in source_files()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def reached_from(folder):
    """What the files below `folder` import of our own."""
    files = (ROOT / folder).rglob("*.py")
    return {found.relative_to(ROOT).as_posix() for path in files for found in own_imports(path)}


def test_only_the_index_imports_lancedb():
    assert {path.parent for path in source_files() if "lancedb" in imports_of(path)} == {ROOT / "brain/index"}


def test_workflows_import_only_activities_and_schemas():
    assert {path.partition("/")[0] for path in reached_from("workflows")} == {
        "workflows",
        "activities",
        "schemas",
    }


def test_starting_a_workflow_imports_no_worker():
    ours = {path for path in reached_from("workers/client") if path.startswith("workers/")}
    assert {path for path in ours if not path.startswith("workers/client/")} == {"workers/telemetry.py"}


def test_the_web_pages_reach_the_vault_only_through_brain():
    """They may use the library's pure functions on text."""
    pure = ("brain/text/", "brain/markdown/", "brain/pages/source_note.py", "brain/vault/layout.py")
    reached = reached_from("interfaces/web/pages") | reached_from("interfaces/web/markup")
    below = {path for path in reached if not path.startswith(("interfaces/", "schemas/", *pure))}
    assert below == set()
    files = (ROOT / "interfaces/web").rglob("*.py")
    assert [path.name for path in files if re.search(r"(?<!brain)\._?vault\b", path.read_text("utf-8"))] == []


def test_the_tests_import_no_benchmark():
    """Benchmarks use `tests/support`, so an import the other way would close a circle."""
    assert [path.name for path in (ROOT / "tests").rglob("*.py") if "bench" in imports_of(path)] == []


def test_each_folder_of_tests_has_its_folder_of_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []


def test_every_activity_takes_at_most_one_input(vault):
    counts = {
        method.__name__: len(inspect.signature(method).parameters) for method in registry.activities(vault)
    }
    assert max(counts.values()) == 1, counts


def test_no_folder_has_too_many_files():
    counts = Counter(path.parent for path in source_files())
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES_IN_A_FOLDER} == {}


def test_the_reference_pages_match_the_code():
    for path, text in reference.pages().items():
        assert path.read_text(encoding="utf-8") == text, (
            "A public name changed. If it was only added, run `make docs`."
        )


def test_every_link_in_the_docs_leads_somewhere_and_the_readme_lists_every_page():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"), ROOT / "bench/README.md"]
    for page in pages:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            found = page.parent / (target or page.name)
            assert found.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", found.read_text(encoding="utf-8"))
                assert anchor in [
                    re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings
                ], (page.name, anchor)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [
        page.name for page in pages if page.parent.name == "docs" and f"docs/{page.name}" not in readme
    ] == []
