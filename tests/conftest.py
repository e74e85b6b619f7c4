import pytest
from hypothesis import settings

from tests.support import stages

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def stage(tmp_path):
    return stages.yard(tmp_path)
