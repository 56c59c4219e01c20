"""Reads a user's table into contexts and rewards. Only `Classification` imports it, on demand.

`files` finds the cells, `cells` reads text as numbers, dates or categories, `columns` turns a
column into covariates, and `table` puts them together.
"""

from contextual_envs.tables.options import Options
from contextual_envs.tables.table import load

__all__ = ["Options", "load"]
