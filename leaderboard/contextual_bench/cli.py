"""The command line. Each command imports what it needs, so that `--help` is quick."""

import functools
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from contextual_bench.results import Results

FOLDER = click.Path(file_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)

jobs_option = click.option(
    "--jobs", type=_COUNT, metavar="N", help="Processes to use.  [default: one for each core]"
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")
seeds_option = click.option("--seeds", type=_COUNT, metavar="N", help="Play seeds 0 to N - 1.")
horizon_option = click.option("--horizon", type=_COUNT, metavar="N", help="Rounds in an episode.")
_AGENT_HELP = "A name, 'linucb(alpha=0.5)' or file.py:Class. Repeatable."


def out_option(default: str) -> Callable[..., Any]:
    return click.option(
        "--out", type=FOLDER, default=default, show_default=True, help="Folder for the results."
    )


def explained(command: Callable[..., None]) -> Callable[..., None]:
    """Show an error about the input as its message. A user's own code keeps its traceback."""

    @functools.wraps(command)
    def wrapped(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise
        except (ValueError, TypeError, OSError, ImportError) as error:
            from contextual_bench.user_code import raised_by_user

            if raised_by_user(origin := error.__cause__ or error):
                traceback.print_exception(origin)
            # Gymnasium appends the keywords, data and all, to an env's TypeError.
            message = str(error).partition(" was raised from the environment creator")[0]
            notes = getattr(error, "__notes__", [])
            raise click.ClickException(" ".join([message, *notes])) from error

    return wrapped


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="contextual-envs")
def main() -> None:
    """Benchmark contextual bandit agents whose rewards arrive late or never."""


@main.command("list")
def list_everything() -> None:
    """List the environments, delays, agents and suites."""
    from contextual_bench import catalogue

    click.echo(catalogue.listing())


@main.command()
@click.argument("suite", required=False)
@click.option(
    "--env", "envs", multiple=True, metavar="ID", help="An id, or 'Linear(n_arms=3)'. Repeatable."
)
@click.option("--agent", "agents", multiple=True, metavar="NAME", help=_AGENT_HELP)
@click.option(
    "--delay",
    "delays",
    multiple=True,
    metavar="D",
    help="Rounds, a preset, or a law such as 'lost(p=0.5)'. Repeatable.",
)
@seeds_option
@horizon_option
@jobs_option
@cluster_option
@out_option("results")
@click.option("--data", metavar="FILE", help="A CSV, TSV, Parquet or xlsx table to play.")
@click.option("--label", metavar="COL", help="The table's column whose values are the arms.")
@click.option("--rewards", multiple=True, metavar="COL", help="Or a reward column for each arm.")
@click.option("--ignore", multiple=True, metavar="COL", help="A column to leave out. Repeatable.")
@click.option(
    "--types", multiple=True, metavar="COL=TYPE", help="number, category or date. Repeatable."
)
@click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark.")
@click.option("--dayfirst/--monthfirst", default=None, help="How to read 02/01/2024.")
@click.option("--encoding", metavar="NAME", help="The table's encoding, if not UTF-8.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet.")
@explained
def run(
    suite: str | None,
    envs: tuple[str, ...],
    agents: tuple[str, ...],
    delays: tuple[str, ...],
    seeds: int | None,
    horizon: int | None,
    jobs: int | None,
    cluster: str | None,
    out: Path,
    **table: Any,
) -> None:
    """Run SUITE (a built-in name or a TOML file), or the given environments or table.

    With none of these, run the quick suite. Options replace the suite's own settings. Finished
    seeds are kept in the output folder, so a second run plays only what is missing.
    """
    from contextual_bench import arguments, runner

    tasks = [arguments.task(text) for text in envs]
    if task := arguments.table_task(table):
        with task.make() as env:
            click.echo(f"{env.get_wrapper_attr('description')}\n")
        tasks.append(task)
    entrants = arguments.entrants(agents)
    laws = [arguments.delay(text) for text in delays]
    chosen = arguments.suite(suite, tasks).changed(entrants, laws, seeds, horizon)
    results = runner.run(chosen, out, jobs, cluster, progress=True)
    finish(results, results.report(out))


@main.command()
@out_option("leaderboard")
@seeds_option
@horizon_option
@jobs_option
@cluster_option
@click.option("--store", type=FOLDER, help="Keep finished seeds here, to resume from.")
@explained
def leaderboard(
    out: Path,
    seeds: int | None,
    horizon: int | None,
    jobs: int | None,
    cluster: str | None,
    store: Path | None,
) -> None:
    """Regenerate the leaderboard: every agent on the full suite."""
    from contextual_bench import board

    results = board.publish(out, store, jobs, cluster, seeds, horizon, progress=True)
    finish(results, out / board.PAGE, overall_only=True)


@main.command()
@click.option("--agent", "agents", multiple=True, required=True, metavar="NAME", help=_AGENT_HELP)
@click.option(
    "--board",
    "published",
    type=click.Path(exists=True, path_type=Path),
    help="A board's results.parquet.  [default: the published one]",
)
@seeds_option
@jobs_option
@cluster_option
@out_option("results")
@explained
def place(
    agents: tuple[str, ...],
    published: Path | None,
    seeds: int | None,
    jobs: int | None,
    cluster: str | None,
    out: Path,
) -> None:
    """Place your agent on the published leaderboard, running only that agent."""
    from contextual_bench import arguments, board

    entrants = arguments.entrants(agents)
    results = board.place(entrants, published, out, jobs, cluster, seeds, progress=True)
    finish(results, results.report(out), overall_only=True)


@main.command()
@click.argument("paper", required=False)
@out_option("results/papers")
@click.option("--quick", is_flag=True, help="A few seeds, to see the pages but not to trust them.")
@jobs_option
@cluster_option
@click.option("--store", type=FOLDER, help="Keep finished seeds here, to resume from.")
@explained
def reproduce(paper: str | None, out: Path, **options: Any) -> None:
    """Rerun the papers' experiments, and write our figures beside the published ones.

    PAPER is kernel-allocation, excitation, arm-elimination or good-arms; the default is all four.
    """
    from contextual_bench import papers

    for page in papers.reproduce(paper, out, progress=True, **options):
        click.echo(f"Wrote {page}")


def finish(results: Results, page: Path, overall_only: bool = False) -> None:
    """Print the tables and any failures, which make the exit status 1."""
    from contextual_bench.reports import tables, text

    shown = tables.overall_tables(results) if overall_only else tables.all_tables(results)
    click.echo(f"\n{text.terminal(shown)}\n")
    click.echo(f"Played {results.about['played']:,} new runs. Open {page} for the full report.")
    if results.failures:
        click.echo(f"\n{text.failures(results)}", err=True)
        sys.exit(1)
