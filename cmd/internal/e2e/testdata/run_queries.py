"""Run each SQL block of a Markdown file in DuckDB, and print how many rows it gives."""

import re
import sys
from pathlib import Path

import duckdb


def main(page: Path) -> None:
    for query in re.findall(r"```sql\n(.*?)```", page.read_text(), re.DOTALL):
        print(len(duckdb.execute(query).fetchall()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
