// Compatibility scenarios for Python's project managers and tools other than pip and uv.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

// Runs the programs of this step's package and of all earlier ones.
const std::string kRunAllCommand = R"sh( sh -ec "$(seq -f leaf%g $step)")sh";
const std::string kPyprojectScript =
    R"(printf '%s\n' '[project]' 'name = "app"' 'version = "1"' 'requires-python = ">=3.9"' > pyproject.toml)"
    "\n";

const ScenarioGroup python_tool_scenarios(
    "PythonTools",
    {
        {.name = "Poetry",
         .title = "`poetry add` and `poetry run`",
         .publish = publish_python_index,
         .setup_script = kPyprojectScript + R"(printf '%s\n' '[tool.poetry]' 'package-mode = false' \
           'source = [{name = "own", url = "https://svc.test/simple"}]' >> pyproject.toml)",
         .script = "poetry add leaf$step >&2; poetry run" + kRunAllCommand,
         .check_script = "ls -A",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/pypoetry"}},
        {.name = "PreCommit",
         .title = "`git commit` with pre-commit and an unstaged change",
         .publish = publish_python_index,
         .setup_script = R"sh(git init -q; pre-commit install; git init -q /var/tmp/hooks; cd /var/tmp/hooks
           printf '#!/bin/sh\ntail -1 file >> hook.log' > hook; chmod +x hook
           echo '[{id: log, name: log, entry: hook, language: script}]' > .pre-commit-hooks.yaml
           git add .; git commit -qm one; git tag v1 -m v1; git tag v2; git tag v3; git tag v4
           git clone -q --bare . ../code-host/hooks.git)sh",
         .script =
             R"sh(echo "repos: [{repo: 'https://svc.test/hooks.git', rev: v$step, hooks: [id: log]}]" > .pre-commit-config.yaml
           echo staged $step >> file; git add file .pre-commit-config.yaml; echo unstaged $step >> file; git commit -qm $step)sh",
         .check_script = "cat hook.log file; git status --short",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/pre-commit"}},
        {.name = "Micromamba",
         .title = "`micromamba create` and `micromamba run`",
         .publish = publish_conda_channel,
         .script = "micromamba create -qy -p $PWD/env$step leaf$step >&2; micromamba run -p $PWD/env1 leaf1\n"
                   "micromamba run -p $PWD/env$step leaf$step",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/mamba", "~/.local/share/mamba", "~/.conda"}},
        {.name = "Jupyter",
         .title = "A first Jupyter executes a notebook",
         .publish = publish_python_index,
         .setup_script =
             R"sh(echo '{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [{"cell_type": "code",
           "source": "import leaf1; leaf1.main()", "metadata": {}, "outputs": [], "execution_count": null}]}' > a.ipynb)sh",
         .script =
             "pip install -q --target . leaf1; jupyter nbconvert --execute --to markdown --stdout a.ipynb",
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/jupyter", "~/.ipython"}},
        {.name = "Pdm",
         .title = "`pdm add` and `pdm run`",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script = kPyprojectScript +
                         "echo -e '[tool.pdm]\\ndistribution = false' >> pyproject.toml\n"
                         "pdm config check_update false; pdm config pypi.url https://svc.test/simple",
         .script = "pdm add leaf$step >&2; pdm run" + kRunAllCommand,
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/pdm"}},
        {.name = "Pipx",
         .title = "`pipx install` and `pipx run`",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script = R"sh(mkdir /var/tmp/code-host/simple/pip; cd $_
           cp /opt/conda-compatibility/lib/python3.??/ensurepip/_bundled/pip-*.whl .; printf '<a href="%s"></a>' * > index.html)sh",
         .script = "PATH=~/.local/bin:$PATH; pipx install leaf$step >&2; leaf$step; pipx run leaf4",
         .steps = {Side::inside, Side::outside, Side::inside},
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/pipx", "~/.local/bin"},
         .expected_report = {"denied write ~/.local/share/pipx", "`cordon allow write ~/.local/share/pipx`"},
         .remedy_options = {"--allow-write", "~/.local/share/pipx", "--allow-write", "~/.local/bin"}},
        {.name = "Mypy",
         .title = "mypy, with its daemon",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script = "echo 'import leaf1; reveal_type(leaf1.answer)' > main.py",
         .script = "pip install -q --target . leaf1; mypy main.py; dmypy run main.py; dmypy stop",
         .allows_service = true},
        {.name = "Hatch",
         .title = "`hatch run`",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script = kPyprojectScript,
         .script =
             R"sh(printf '%s\n' '[envs.default]' 'skip-install = true' "dependencies = [$(seq -s, -f '"leaf%g"' $step)]" > hatch.toml
           hatch run leaf$step)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/hatch"},
         .expected_report = {"cordon allow write ~/.local/share/hatch"},
         .remedy_options = {"--allow-write", "~/.local/share/hatch"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Pipenv",
         .title = "`pipenv install` and `pipenv run`",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script =
             R"(printf '%s\n' '[[source]]' 'name = "own"' 'url = "https://svc.test/simple"' 'verify_ssl = true' > Pipfile)",
         .script = "pipenv install leaf$step >&2; pipenv sync >&2; pipenv run" + kRunAllCommand,
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/virtualenvs"}},
        {.name = "Tox",
         .title = "tox",
         .is_extended = true,
         .publish = publish_python_index,
         .setup_script =
             R"(printf '%s\n' '[testenv]' 'skip_install = true' 'deps = leaf{env:step}' 'commands = leaf{env:step}' > tox.ini)",
         .script = "tox -q > log; grep '^leaf' log",
         .steps = kInsideFirst,
         .allows_service = true},
        {.name = "Pixi",
         .title = "`pixi add` and `pixi run`",
         .is_extended = true,
         .publish = publish_conda_channel,
         .setup_script = "pixi init -c https://svc.test/conda",
         .script = "pixi add leaf$step; pixi run" + kRunAllCommand,
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/rattler"}},
    });

}  // namespace
}  // namespace cordon::test
