import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# The first example of a test may have to compile.
settings.register_profile(
    "covey", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("covey")


@pytest.fixture
def python(tmp_path):
    """Run code in a fresh process, with extra environment variables, and return what it printed."""

    def run(code, **variables):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
