"""Modules depend on each other one way only."""

import ast
import graphlib
import re
from collections import defaultdict

import pytest

from benchmarks.harness import REPOSITORY

CRATES = [*sorted(REPOSITORY.glob("crates/*/src")), REPOSITORY / "python/src"]


def expanded(tree):
    """`a::{b, c::{d, e}}` gives a::b, a::c::d and a::c::e."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        members = ",".join(group[1] + member.strip() for member in group[2].split(",") if member.strip())
        tree = tree[: group.start()] + members + tree[group.end() :]
    return [tuple(path.split()[0].split("::")) for path in tree.split(",")]


def paths_in(source):
    code = re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", source)[0])
    used = [path for tree in re.findall(r"\buse ([^;]+);", code) for path in expanded(tree)]
    return used + [tuple(path.split("::")) for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", code)]


def absolute(path, module):
    if path[0] == "crate":
        return path[1:]
    ups = path.count("super")
    return module[: len(module) - ups] + tuple(part for part in path[ups:] if part != "self")


def rust_dependencies(root):
    """For each module, the modules beside it that it or anything inside it uses, also through re-exports."""
    sources = {
        tuple(part for part in file.relative_to(root).with_suffix("").parts if part not in ("mod", "lib")): (
            file.read_text("utf-8")
        )
        for file in root.rglob("*.rs")
        if file.stem not in ("tests", "testing", "main")
    }
    exported = {
        (*module, path[-1]): absolute(path, module)
        for module, source in sources.items()
        for tree in re.findall(r"^pub(?:\(\w+\))? use ([^;]+);", source, re.MULTILINE)
        for path in expanded(tree)
    }

    def home(path):
        for length in range(1, len(path) + 1):
            if path[:length] not in sources:
                origin = exported.get(path[:length], path[:length])
                return home(origin) if origin[:length] != path[:length] else path[: length - 1]
        return path

    graph = defaultdict(set)
    for module, source in sources.items():
        for used in (home(absolute(path, module)) for path in paths_in(source)):
            split = next((at for at, (a, b) in enumerate(zip(module, used, strict=False)) if a != b), None)
            if split is not None:
                graph["::".join(module[: split + 1])].add("::".join(used[: split + 1]))
    return graph


@pytest.mark.parametrize("root", CRATES, ids=lambda root: root.parent.name)
def test_rust_modules_have_no_cycle(root):
    assert list(graphlib.TopologicalSorter(rust_dependencies(root)).static_order())


def test_python_modules_have_no_cycle():
    graph = defaultdict(set)
    for file in (REPOSITORY / "python/isophone").glob("_[a-z]*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("isophone"):
                graph[file.stem].update(node.module.split(".")[1:] or [name.name for name in node.names])
    assert list(graphlib.TopologicalSorter(graph).static_order())
