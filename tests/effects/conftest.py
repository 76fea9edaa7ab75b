from functools import partial

import pytest

from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK
from tests.effects.oracle import build_project, trial


@pytest.fixture
def project(tmp_path):
    return build_project(tmp_path / "project")


@pytest.fixture
def attempt(project, tmp_path):
    """Predict a command, then run it on a copy of the project."""
    return partial(trial, project, tmp_path)


@pytest.fixture
def effects_of(project, isolated):
    """Predict a command without running it."""
    return lambda command: predict(Shell(command), str(project), DISK, str(isolated))
