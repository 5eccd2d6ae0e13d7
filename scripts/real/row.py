"""Print text fields of one dataset row, one after the other.

Usage: row.py DATASET.parquet INSTANCE_ID FIELD...
"""

import sys

from pyarrow import parquet  # type: ignore[import-untyped]


def main(dataset: str, instance_id: str, *fields: str) -> None:
    """Write the fields to standard output, byte for byte."""
    rows = parquet.read_table(dataset, columns=["instance_id", *fields]).to_pylist()
    for row in rows:
        if row["instance_id"] == instance_id:
            sys.stdout.buffer.write("".join(row[field] for field in fields).encode())
            return
    sys.exit(f"error: {dataset} has no row {instance_id}")


if __name__ == "__main__":
    main(*sys.argv[1:])
