"""The documentation runs, and the type stubs say what the Rust code does."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import isophone
from isophone import _blocks, _commands, _estimators, _native, _structure, tube
from isophone._call import options_of

REPOSITORY = Path(__file__).parents[2]
PAGES = [page for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")] if page.exists()]


@pytest.fixture
def beside_corpus(corpus, tmp_path, monkeypatch):
    (tmp_path / "corpus").symlink_to(corpus)
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("beside_corpus")
@pytest.mark.parametrize(
    "module", [_blocks, _commands, _estimators, _structure, tube], ids=lambda m: m.__name__
)
def test_docstring_examples(module):
    outcome = doctest.testmod(module, extraglobs={"np": np})
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.usefixtures("beside_corpus")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples_in_the_manual(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    for block in blocks:
        ast.parse(block)
    names = {}
    for block in blocks:
        if "SLURMCluster" not in block:
            exec(block, names)  # noqa: S102
    assert "isophone" in names


def stub(name):
    return ast.parse((Path(isophone.__file__).parent / name).read_text("utf-8")).body


def test_typed_options_are_the_rust_settings():
    classes = {node.name: node for node in stub("_options.pyi") if isinstance(node, ast.ClassDef)}

    def keys(name):
        own = {field.target.id for field in classes[name].body}
        return own.union(*(keys(base.id) for base in classes[name].bases if base.id in classes))

    listing = subprocess.run(
        [sys.executable, "-m", "isophone", "-h"], capture_output=True, text=True, check=True
    )
    commands = set(re.findall(r"^  ([a-z]+)  ", listing.stdout, re.MULTILINE)) - {"help"}
    assert "analyze" in commands and commands <= set(isophone.__all__)
    for command in commands - {"demo", "serve", "tube"} | {"tube formants", "tube say", "tube manifold"}:
        assert keys(command.title().replace(" ", "")) == set(options_of(command)), (
            f"update _options.pyi: {command}"
        )


def test_the_native_stub_has_the_native_signatures():
    functions = [node for node in stub("_native.pyi") if isinstance(node, ast.FunctionDef)]
    typed = {function.name: [argument.arg for argument in function.args.args] for function in functions}
    built = {
        name: list(inspect.signature(f).parameters)
        for name, f in inspect.getmembers(_native, inspect.isbuiltin)
    }
    assert typed == built


def test_heavy_libraries_load_only_when_needed():
    loaded = "print({'numpy', 'pandas', 'sklearn', 'scipy', 'distributed'} & set(sys.modules))"
    script = f"import sys, isophone.__main__; {loaded}; isophone.analyze; {loaded}"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "set()",
        "{'numpy'}",
    ]
    assert all(hasattr(isophone, name) for name in isophone.__all__)
