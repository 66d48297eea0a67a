import pytest

from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset
from freewidth.read.delimited import ReadParameters


@pytest.fixture
def read():
    return lambda data, **options: read_dataset(data, ReadOptions(**options)).pool()


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=["line by line", "in bulk"])
def parameters(request):
    return ReadParameters(bulk_bytes=8) if request.param == "in bulk" else ReadParameters()


@pytest.fixture
def read_text(parameters, save):
    """Reads text unscaled, once as a small file and once by the route that big files take."""

    def read_text(content, **options):
        return read_dataset(save(content), ReadOptions(**{"scale": "none"} | options), parameters).pool()

    return read_text


@pytest.fixture
def labels_of():
    return lambda pool, column=0: [pool.groupings[column].labels[c] for c in pool.groupings[column].codes]
