"""Refit every weight that caseloop ships, and write each file with its source and its held-out figures."""

import argparse
import sys
from pathlib import Path
from pkgutil import iter_modules, resolve_name

from caseloop.errors import CaseloopError

# Matching is fitted on graphs that the reader made, so the reader comes first.
_PARTS = sorted(
    (each.name[4:] for each in iter_modules([str(Path(__file__).parent)]) if each.name.startswith("fit_")),
    key=lambda part: part != "reader",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.refit", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds postmortems/, incidents/ and guides/")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="the weights to refit")
    options = parser.parse_args()
    try:
        for part in (part for part in _PARTS if part in options.only):
            print(f"Fitting {part}", file=sys.stderr)
            resolve_name(f"benchmarks.fit_{part}:refit")(options.data.resolve())
    except (CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
