"""Print a run folder's rows as JSON, as pyarrow, pandas and DuckDB each read them."""

import json
import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import pandas
import pyarrow.parquet

Rows = Iterable[Iterable[object]]


def with_pyarrow(path: Path) -> Rows:
    return [row.values() for row in pyarrow.parquet.read_table(path).to_pylist()]


def with_pandas(path: Path) -> Rows:
    return list(pandas.read_parquet(path).itertuples(index=False))


def with_duckdb(path: Path) -> Rows:
    return list(duckdb.execute("select * from read_parquet(?)", [str(path)]).fetchall())


def cell(value: object) -> str:
    # By default pandas turns a column of integers with nulls into floats.
    if isinstance(value, float):
        return "null" if math.isnan(value) else f"{value:.6f}".removesuffix(".000000")
    return "null" if value is None else str(value)


def main(folder: Path) -> None:
    readers: list[Callable[[Path], Rows]] = [with_pyarrow, with_pandas, with_duckdb]
    tables = sorted(folder.glob("*.parquet"))
    rows = {read.__name__: {t.stem: [" ".join(map(cell, row)) for row in read(t)] for t in tables} for read in readers}
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
