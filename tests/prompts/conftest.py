import pytest

from ittsdemo import read_prompts


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="list.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_prompts(tmp_path / name, **options)

    return from_content
