"""Lists of packages, as people type and paste them."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from packaging.utils import canonicalize_name

from competition.models import package_list
from competition.programs.rules import environments

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("", []),
        ("xgboost,lightgbm, torch;shap", ["xgboost", "lightgbm", "torch", "shap"]),
        ("\ufeffXGBoost\r\n\r\nImbalanced_Learn\u00a0\r\n", ["xgboost", "imbalanced-learn"]),
        ("# Models\nxgboost == 2.1.0  # as in class\n", ["xgboost==2.1.0"]),
        ("scipy >= 1.11, < 2, shap~=0.46", ["scipy<2,>=1.11", "shap~=0.46"]),
        ("dask[array, dataframe]>=2024 shap", ["dask[array,dataframe]>=2024", "shap"]),
        ("!pip install 'xgboost>=2' lightgbm", ["xgboost>=2", "lightgbm"]),
        ("scipy 1.17.1, shap 0.46, 3to2", ["scipy==1.17.1", "shap==0.46", "3to2"]),
        ("tomli; python_version < '3.11'", ['tomli; python_version < "3.11"']),
        ("sklearn==1.5.* PIL cv2", ["scikit-learn==1.5.*", "pillow", "opencv-python-headless"]),
        ("scoring, json, os, shap", ["shap"]),
    ],
)
def test_a_list_is_read_as_it_was_meant(text, meant):
    assert list(map(str, package_list.parse(text))) == meant


@pytest.mark.parametrize(
    "text",
    [
        "model @ https://example.edu/model-1-py3-none-any.whl",
        "model@file:///srv/model ; python_version > '3'",
        "git+https://example.edu/model.git",
        "../model",
        "model.tar.gz",
        "-r requirements.txt",
        "xgboost --index-url=https://example.edu",
        "-e .",
        "model===../x",
        "xgboost=2",
        "xgboost && touch $(x)",
        "xg\0boost",
        "x; " + "(" * 900 + "'",
        "[" * 10_000,
        "\n".join(f"p{number}" for number in range(301)),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
def test_anything_but_names_and_versions_is_refused(text):
    with pytest.raises(ValidationError):
        package_list.parse(text)


def test_every_environment_has_what_scoring_imports_in_the_versions_that_it_needs():
    imported = set()
    for path in (ROOT / "scoring").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    outside = imported - sys.stdlib_module_names - {"scoring", "pydantic_core"}
    providers = packages_distributions()
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]

    needed = {canonicalize_name(providers[module][0]) for module in outside}

    assert environments.names(environments.BASE_REQUIREMENTS) == needed | {
        "ipython",
        "jinja2",
        "nbformat",
    }
    assert set(environments.BASE_REQUIREMENTS) <= set(declared)
