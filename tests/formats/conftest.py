from pathlib import Path

import pytest


@pytest.fixture
def reference_sample():
    """Finds one of the reference system's own files by a glob pattern."""
    folder = Path(__file__).parents[3] / "shared/data/reference"
    if not folder.is_dir():
        pytest.skip("the reference system's samples are not beside the checkout")
    return lambda pattern: next(folder.rglob(pattern))
