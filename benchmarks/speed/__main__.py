"""Measures the named parts, or all, and puts each one's tables into docs/performance.md."""

import re
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from benchmarks.speed import commands, rivals, sizes, targets

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
PARTS = {
    "targets": targets.measure,
    "rivals": rivals.measure,
    "envs": sizes.envs,
    "horizons": sizes.horizons,
    "growth": sizes.growth,
    "widths": sizes.widths,
    "memory": sizes.memory,
    "start-up": commands.start_up,
    "runs": commands.runs,
    "cores": commands.cores,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    for name in parts or PARTS:
        with threadpool_limits(1):
            tables = PARTS[name]()
        click.echo(f"{name}\n\n{tables}\n")
        block = f"<!-- {name} -->\n{tables}\n<!-- end -->"
        page = PAGE.read_text(encoding="utf-8")
        page = re.sub(f"(?s)<!-- {name} -->.*?<!-- end -->", lambda _, new=block: new, page)
        PAGE.write_text(page, encoding="utf-8")


main()
