"""The ``tumorlens`` command. Each subcommand imports what it needs, so that help is instant."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tumorlens import __version__
from tumorlens.collector import collect_less_often
from tumorlens.errors import InputError
from tumorlens.methods.registry import METHODS
from tumorlens.output import staged_folder
from tumorlens.stopping import lack_of_room, stop_on_signals


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Tumour type, subtype, confidence and explanation from bulk RNA-seq."""
    collect_less_often()


def _job(*options: Callable[..., Any]) -> Callable[..., Any]:
    """A subcommand that reads DATA and writes a folder."""
    shared = [
        click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path)),
        *options,
        click.option(
            "--units", help="The unit, such as counts, tpm or log2-tpm, if it is not to be detected."
        ),
        click.option(
            "--strand", help="STAR's column: unstranded, forward or reverse, if it is not to be detected."
        ),
        click.option("--tx2gene", metavar="FILE", help="A table of transcripts and their genes."),
        click.option(
            "--out",
            required=True,
            metavar="DIR",
            type=click.Path(path_type=Path),
            help="The folder to write.",
        ),
        click.option("--force", is_flag=True, help="Replace a folder that tumorlens wrote earlier."),
    ]

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(shared):
            function = option(function)
        return function

    return decorate


_model = click.option("--model", default="pancancer", help="pancancer, pdac or a model folder.")
_labels = click.option(
    "--labels", metavar="FILE", help="A table with sample_id and label; abstracts need none."
)
_alpha = click.option(
    "--alpha",
    default=0.1,
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of sets that may miss the true class.",
)


def _count(name: str, default: int | None, meaning: str) -> Callable[..., Any]:
    return click.option(name, default=default, type=click.IntRange(1), metavar="N", help=meaning)


def _start(job: str, out: Path, force: bool, units: str, strand: str, tx2gene: str, **options: Any) -> None:
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("tumorlens").setLevel(logging.INFO)
    untouched = f"Nothing was written to {out}." + " The same command goes on from any checkpoint." * (
        job == "train"
    )
    try:
        with stop_on_signals(untouched), staged_folder(out, force=force) as folder:
            from tumorlens.commands import jobs
            from tumorlens.model.inputs import Reading

            lines = getattr(jobs, job)(reading=Reading(units, strand, tx2gene), folder=folder, **options)
    except Exception as error:
        if cause := lack_of_room(error):
            raise InputError(f"{cause}. Free some space, or choose another disk. {untouched}") from error
        raise
    place = f"Model: {out}" if job in ("train", "calibrate") else f"Report: {out / 'report.html'}"
    click.echo("\n".join([*filter(None, lines), place]))


@main.command()
@_job(_model, _alpha, click.option("--samples", metavar="FILE", help="A table with sample_id, sex and site."))
def predict(**options: Any) -> None:
    """Call each sample's tumour type, with a report.

    DATA is a matrix, per-sample files or a folder of them; for a model of abstracts, a file of those.
    """
    _start("predict", **options)


@main.command()
@click.argument("method", type=click.Choice(sorted(METHODS)))
@_job(
    _labels,
    click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A setting of the method; may repeat."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, or its .json file."),
    _count("--workers", None, "Local processes, if not as many as fit."),
    _count("--threads", 1, "Threads for each task."),
    click.option(
        "--accelerator",
        default="auto",
        type=click.Choice(["auto", "cpu", "gpu"]),
        help="What trains a network.",
    ),
    _count("--devices", 1, "GPUs, or CPU processes, that train one network together."),
)
def train(**options: Any) -> None:
    """Fit and calibrate a model on DATA. If it is interrupted, the same command resumes."""
    out = options["out"].expanduser().resolve()
    _start("train", checkpoints=out.parent / f".{out.name}.checkpoints", **options)


@main.command()
@_job(
    _labels,
    _model,
    _alpha,
    click.option("--by", metavar="COLUMN", help="Split the figures by this labels column."),
)
def evaluate(**options: Any) -> None:
    """Score a model on cases whose class is known."""
    _start("evaluate", **options)


@main.command()
@_job(_labels, _model)
def calibrate(**options: Any) -> None:
    """Refit a model's probabilities and sets to your own cases."""
    _start("calibrate", **options)


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
def example(file: Path) -> None:
    """Write FILE, a table of simulated counts to try predict on."""
    separator = {".tsv": "\t", ".txt": "\t", ".csv": ","}.get(file.suffix.lower())
    if not separator or file.exists():
        raise InputError(f"Expected a new file that ends in .tsv or .csv, but {file} is not one.")
    from tumorlens.sources.simulator import simulate_example

    counts = simulate_example()
    try:
        counts.T.to_csv(file, sep=separator)
    except BaseException:
        file.unlink(missing_ok=True)
        raise
    click.echo(f"Wrote {len(counts)} simulated samples. Next: tumorlens predict {file} --out result")


@main.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def run(options: tuple[str, ...]) -> None:
    """Run the Kedro pipelines, with the options of 'kedro run'."""
    from tumorlens.commands.kedro_run import run_pipelines

    run_pipelines(list(options))
