import pytest

from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset
from freewidth.read import delimited, frames, sources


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
def read_text(request, monkeypatch, read, save):
    """Reads text unscaled, once as a small file and once by the route that big files take."""
    if request.param == "in bulk":
        for module in (delimited, frames, sources):
            monkeypatch.setattr(module, "BULK_BYTES", 8)
    return lambda content, **options: read(save(content), **{"scale": "none"} | options)


@pytest.fixture
def labels_of():
    return lambda pool, column=0: [pool.groupings[column].labels[c] for c in pool.groupings[column].codes]
