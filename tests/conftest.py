import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its estimator checks
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job hands down SIG_IGN

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture
def shared():
    """Reference files that have no licence for redistribution, so live outside the repository."""
    if not SHARED.is_dir():
        pytest.skip("the reference files in ../shared are not here")
    return SHARED
