import pytest

from onefold.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the file."""

    def read(content, name="people.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
