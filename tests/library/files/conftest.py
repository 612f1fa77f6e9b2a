import pytest
from tests.tables import rows_of

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges


@pytest.fixture
def save(tmp_path):
    def write(content, name="edges.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    """The sorted rows of a file with this content."""
    return lambda content, kind="directed", **options: rows_of(
        read_edges(save(content), kind, ReadOptions(**options))[0]
    )


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def message(content, kind="directed", **options):
        with pytest.raises(InputError) as caught:
            read(content, kind, **options)
        return str(caught.value)

    return message
