"""Every documented command meets the real parser and settings check, even one too slow to run."""

import argparse
import runpy
import subprocess
import sys

import click
import pytest
from kedro.framework.cli.project import run
from kedro.framework.startup import bootstrap_project
from kedro.pipeline import Pipeline
from manual import PAGES, blocks, commands

from tumorlens.commands import jobs
from tumorlens.commands.main import main

COMMANDS = {(command.words, command.inline): command for page in PAGES for command in commands(page)}
pytestmark = pytest.mark.filterwarnings(
    "ignore:Option '--pipeline' is deprecated",
    "ignore:register_new_resolver",
    "ignore:.*found in sys.modules",
)


class Accepted(BaseException):
    """The checks have passed, and the work would start."""


def accept_after(check):
    def checked(*args, **options):
        check(*args, **options)
        raise Accepted

    return checked


@pytest.fixture
def project(new_project, monkeypatch):
    folder = new_project()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", "")  # bootstrap_project adds to these two
    monkeypatch.syspath_prepend(folder / "src")
    bootstrap_project(folder)
    return folder


@pytest.fixture
def parse(project, monkeypatch):
    def kedro(words):
        # Kedro chooses the nodes after it has loaded the settings, which our hook checks.
        monkeypatch.setattr(Pipeline, "filter", accept_after(Pipeline.filter))
        run.main(words, standalone_mode=False)

    def tumorlens(words):
        if words[0] == "run":
            kedro(words[1:])
        monkeypatch.setattr(jobs, "make_estimator", accept_after(jobs.make_estimator))
        if words[0] != "train":
            stop_at_callback()
        main.main(words, standalone_mode=False)

    def module(name, words):
        monkeypatch.setattr(
            argparse.ArgumentParser, "parse_args", accept_after(argparse.ArgumentParser.parse_args)
        )
        monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)
        monkeypatch.setattr(sys, "argv", [name, *words])
        monkeypatch.delitem(sys.modules, name, raising=False)
        stop_at_callback()
        runpy.run_module(name, run_name="__main__")

    def stop_at_callback():
        def invoke(command, context):
            if not isinstance(command, click.Group):
                raise Accepted

        monkeypatch.setattr(click.Command, "invoke", invoke)

    def parse(line):
        match line:
            case "kedro", "run", *words:
                kedro(words)
            case "tumorlens", *words:
                tumorlens(words)
            case "python", "-m", name, *words:
                module(name, words)

    return parse


@pytest.mark.parametrize("command", COMMANDS.values(), ids=str)
def test_a_documented_command_is_accepted(parse, command, capsys):
    if "benchmarks pdac" in str(command):
        pytest.importorskip("catboost")  # it compares with the boosters extra
    words = ["hpaae" if word == "NAME" else word for word in command.words]
    with pytest.raises((Accepted, click.MissingParameter, SystemExit)) as outcome:
        parse(words)
    if outcome.type is not Accepted:
        # A sentence may name a command without its arguments, but never a wrong one.
        said = str(outcome.value) + capsys.readouterr().err
        assert command.inline, said
        assert outcome.type is click.MissingParameter or any(
            words in said for words in ("Missing argument", "Commands:", "arguments are required")
        ), said


@pytest.mark.parametrize(
    "line",
    [
        "kedro run --params hpaae.sed=1",
        "kedro run --pipelines absent",
        "kedro run --namespaces absent",
        "tumorlens predict x --alfa 1 --out y",
        "tumorlens train hpaae x --set sed=1 --out y",
        "python -m tumorlens.benchmarks absent",
    ],
)
def test_a_wrong_command_would_be_caught(parse, line):
    with pytest.raises((click.ClickException, SystemExit, ValueError)):
        parse(line.split())


@pytest.mark.parametrize("settings", [block for page in PAGES for block in blocks(page, "yaml")], ids=len)
def test_documented_settings_are_accepted(parse, project, settings):
    (project / "conf/local/parameters.yml").write_text(settings)
    with pytest.raises(Accepted):
        parse(["kedro", "run"])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "", "bash", "sh")])
def test_shell_blocks_are_valid_bash(page):
    subprocess.run(["bash", "-n"], input="\n".join(blocks(page, "", "bash", "sh")), text=True, check=True)
