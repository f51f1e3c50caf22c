"""Every module in fixtures/ is a plugin, so its fixtures are there for all tests."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

pytest_plugins = [
    f"fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))
]
