import local_hub
import pytest


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with local_hub.serving(tmp_path, monkeypatch) as hub:
        yield hub
