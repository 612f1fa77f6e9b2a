"""What is declared, and which PyTorch is fetched. Every index here is a folder that the test makes."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from tests.graphs import graph

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.techniques import embed
from linkcast.errors import TrainingError
from linkcast.learning.model import Run

ROOT = Path(__file__).parents[1]
NOT_IMPORTED = {"fastapi-offline"}  # only its files are read


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules():
    for path in (*ROOT.glob("models/**/*.py"), *ROOT.glob("app/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                yield from (name.partition(".")[0] for name in names)


def test_what_is_imported_is_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(canonical, project["dependencies"] + project["optional-dependencies"]["ray"]))
    modules = set(imported_modules()) - sys.stdlib_module_names - {"linkcast", "linkcast_service"}
    owners = packages_distributions()
    assert {canonical(owners.get(module, [module])[0]) for module in modules} == declared - NOT_IMPORTED


def test_without_gensim_its_embeddings_are_refused_plainly(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(TrainingError, match="deepwalk is trained by gensim"):
        embed(graph("undirected", [("a", "b"), ("b", "c")]), EmbeddingConfig(embedding="deepwalk"), Run())


def make_index(folder, version):
    (page := folder / "torch").mkdir(parents=True)
    name = f"torch-{version}-py3-none-any.whl"
    (page / "index.html").write_text(f'<!DOCTYPE html><a href="{name}">{name}</a>')
    with zipfile.ZipFile(page / name, "w") as wheel:
        wheel.writestr(f"torch-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}")
        wheel.writestr(f"torch-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
    return folder.as_uri()


@pytest.mark.parametrize(("variant", "installed"), [("cpu", "1.0+cpu"), ("cu999", None)])
def test_a_variant_of_pytorch_is_that_one_or_none(tmp_path, variant, installed):
    (tmp_path / "constraints.txt").write_text("torch==1.0\n")
    make_index(tmp_path / "variants" / "cpu", "1.0+cpu")
    report = tmp_path / "report.json"
    environment = dict.fromkeys(("PIP_DRY_RUN", "PIP_IGNORE_INSTALLED", "PIP_DISABLE_PIP_VERSION_CHECK"), "1") | {
        "PATH": os.environ["PATH"],
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_REPORT": str(report),
        "PIP_INDEX_URL": make_index(tmp_path / "usual", "1.0"),
        "TORCH_INDEX": (tmp_path / "variants").as_uri(),
    }
    command = [ROOT / "scripts" / "install_torch.sh", sys.executable, variant]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == report.exists() == bool(installed), done.stderr
    if installed:
        assert [item["metadata"]["version"] for item in json.loads(report.read_text())["install"]] == [installed]


@pytest.mark.parametrize(
    ("system", "card", "present", "tries_cpu"),
    [
        ("Linux", False, "", True),
        ("Linux", True, "", False),
        ("Darwin", False, "", False),
        ("Linux", False, "torch==1.0+rocm", False),
        ("Linux", False, "torch==0.9+cpu", True),
    ],
)
def test_make_tries_the_cpu_build_where_it_suits_and_goes_on_without(tmp_path, system, card, present, tries_cpu):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "constraints.txt").write_text("torch==1.0\n")
    for name, text in {
        "bin/uname": f"echo {system}",
        "bin/nvidia-smi": f"exit {int(not card)}",
        ".venv/bin/python": f'echo "$@" >> calls; echo {present}',
        "scripts/install_torch.sh": 'echo "variant $2" >> calls; exit 1',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    subprocess.run(["make", "install"], cwd=tmp_path, env=environment, check=True, capture_output=True)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert ("variant cpu" in calls) == tries_cpu
    assert calls[-1].endswith("--editable .")
