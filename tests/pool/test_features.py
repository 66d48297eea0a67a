import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from freewidth.errors import InputError

DISTANCES = [[0, 1, 4], [1, 0, 2], [4, 2, 0]]


def test_default_features_leave_out_ids_roles_and_text(read):
    numbers = {name: [1, 2, 4] for name in ("ID", "site_id", "PassengerId", "paid", "width", "merit", "g")}
    data = numbers | {"index": [2, 0, 1], "note": list("abc"), "gap": [None] * 3, "ok": [True, False, True]}
    pool = read(data, group="g", score="merit")
    assert (pool.feature_names, pool.provenance["id"]) == (("paid", "width"), "ID")
    assert set(pool.provenance["left_out"]) == set(data) - {"paid", "width"}
    assert read(data, features="ok, 2").feature_names == ("ok", "site_id")
    assert read(data, ignore=["paid", "g"]).feature_names == ("width", "merit")


@pytest.mark.parametrize("option", ["group", "features", "ignore", "id", "score", "by"])
def test_an_unknown_column_gets_the_nearest_names(read, option):
    with pytest.raises(InputError, match=f"--{option} names 'qualty'.*Did you mean 'quality'"):
        read({"x": [1, 2], "quality": [3, 4]}, **{option: "qualty"})


def test_a_repeated_name_needs_a_position(read_text):
    with pytest.raises(InputError, match="2 columns are called 'x'"):
        read_text("x,x\n1,2\n3,4\n", features="x")
    assert read_text("x,x\n1,2\n3,4\n", features=2).features.tolist() == [[2], [4]]


def test_text_is_no_feature_under_a_numeric_metric(read):
    for options in ({}, {"features": "t"}):
        with pytest.raises(InputError, match="gower"):
            read({"t": ["a", "b"]}, **options)


def test_columns_of_an_array_go_by_position(read):
    pool = read(np.array([[1.0, 7, 0], [2, 8, 1]]), group=3, ignore=1)
    assert (pool.features.tolist(), pool.groupings[0].labels) == ([[7], [8]], ("0", "1"))


def test_a_pure_score_needs_no_features(read):
    pool = read({"merit": [1, 2], "x": [None, 3]}, score="merit", needs_distance=False)
    assert (pool.features.shape, pool.scores.tolist()) == ((2, 0), [1, 2])
    for scores in (["a", "b"], [1, None], [1, 1e200]):
        with pytest.raises(InputError, match=r"merit|score"):
            read({"merit": scores}, score="merit", needs_distance=False)


@pytest.mark.parametrize("rows", [7, 20_001])
def test_scales_agree_with_their_definitions_in_any_row_order(read, rows):
    random = np.random.default_rng(0)
    data = random.integers(0, 50, (rows, 3)) * [1, -1e-3, 1e6] + [1e12, 0, 5]
    above = data - data.min(axis=0)
    expected = {
        "standard": (above - above.mean(axis=0)) / above.std(axis=0),
        "minmax": above / above.max(axis=0),
        "rank": (rankdata(data, axis=0) - 1) / (rows - 1),
    }
    order = random.permutation(rows)
    for scale, values in expected.items():
        for rows_given in (np.arange(rows), order):
            found, wanted = read(data[rows_given], scale=scale).features, values[rows_given]
            np.testing.assert_allclose(found - found[0], wanted - wanted[0], atol=1e-11)
    centred = read(data, scale="standard", metric="cosine").features
    np.testing.assert_allclose(
        centred, expected["standard"] / np.linalg.norm(expected["standard"], axis=1)[:, None], atol=1e-11
    )


@pytest.mark.parametrize("scale", ["standard", "minmax", "rank", "none"])
def test_a_constant_column_scales_to_zero_and_unscaled_is_kept(read, scale):
    pool = read([[0.1, 1], [0.1, 2], [0.1, 4]], scale=scale)
    assert pool.features[:, 0].tolist() == [0.1 if scale == "none" else 0] * 3


@pytest.mark.parametrize("size", [1.7e308, 1e-300])
def test_extreme_magnitudes_scale_or_are_refused(read, size):
    assert read([-size, size], scale="standard").features.ravel().tolist() == [-1, 1]
    with pytest.raises(InputError, match="--scale standard"):
        read([-size, size])


def test_a_zero_vector_has_no_cosine_distance(read):
    with pytest.raises(InputError, match=r"row 1 .*zero vector"):
        read([[1, 2], [0, 0], [2, 1]], metric="cosine")
    assert read([[1, 2], [0, 0], [2, 1]], metric="cosine", exclude=1).size == 2
    with pytest.raises(InputError, match=r"row 1 .*after scaling"):
        read([[1, 1], [2, 2], [3, 3]], metric="cosine", scale="standard")


@pytest.mark.parametrize("metric", ["tanimoto", "hamming"])
def test_fingerprints_in_every_form(read, read_text, metric):
    bits = [[False, True, True], [True, False, False]]
    pools = [
        read(np.array(bits), metric=metric),
        read(np.array(bits, dtype=np.uint8), metric=metric),
        read(["011", "100"], metric=metric),
        read_text("a,b,c\n0,1,1\n1,0,0\n", metric=metric),
        read_text("a,b,c\nFALSE,TRUE,yes\nTRUE,FALSE,no\n", metric=metric),
        read_text("weight,bits\n12.5,011\n80.1,100\n", metric=metric),
    ]
    assert [(pool.features.dtype, pool.features.tolist()) for pool in pools] == [(bool, bits)] * 6


def test_what_is_not_bits_is_named(read, read_text):
    with pytest.raises(InputError, match=r"row 1 .*column '2' holds 3"):
        read([[0, 1], [1, 3]], metric="jaccard")
    with pytest.raises(InputError, match=r"row 2 .*'11'.* others 4"):
        read_text("bits,g\n0110,a\n1000,a\n11,b\n", metric="jaccard", group="g")


def test_gower_scales_numbers_and_codes_categories(read):
    pool = read(
        {"x": [10, 20, 50], "colour": ["red", "Blue", "green"], "ok": [True, True, False]}, metric="gower"
    )
    assert pool.features.tolist() == [[0, 2, 1], [0.25, 0, 1], [1, 1, 0]]


def test_haversine_finds_latitude_and_longitude(read):
    data = {"people": [5, 6], "Longitude": [151.2, -0.1], "lat": [-33.9, 51.5]}
    for options in ({}, {"features": "Longitude,lat"}):
        assert read(data, metric="haversine", **options).features.tolist() == [[-33.9, 151.2], [51.5, -0.1]]
    with pytest.raises(InputError, match=r"row 0 .*latitude 151\.2.*swapped"):
        read([[151.2, -33.9], [-0.1, 51.5]], metric="haversine")
    with pytest.raises(InputError, match="two columns"):
        read(np.ones((2, 3)), metric="haversine")


@pytest.mark.parametrize(
    ("text", "first_id"),
    [
        ("0,1,4\n1,0,2\n4,2,0\n", "0"),
        ("a,b,c\n0,1,4\n1,0,2\n4,2,0\n", "0"),
        ("0,1,2\n0,1,4\n1,0,2\n4,2,0\n", "0"),
        (",0,1,2\n0,0,1,4\n1,1,0,2\n2,4,2,0\n", "0"),
        (",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n", "a"),
        ("town,c,a_id,b\na_id,4,0,1\nb,2,1,0\nc,0,4,2\n", "a_id"),
        ("town,7,8,12\n7,0,1,4\n8,1,0,2\n12,4,2,0\n", "7"),
        ("a,0,1,4\nb,1,0,2\nc,4,2,0\n", "a"),
    ],
)
def test_a_matrix_as_a_table(read_text, text, first_id):
    pool = read_text(text, metric="precomputed")
    assert (pool.features.tolist(), pool.ids.of(np.array([0]))) == (DISTANCES, (first_id,))


def test_a_matrix_with_groups_and_exclusions(read):
    frame = pd.DataFrame(DISTANCES, index=list("abc"), columns=list("abc")).assign(g=list("xyy"))
    assert read(frame, metric="precomputed", group="g", exclude="b").features.tolist() == [[0, 4], [4, 0]]


@pytest.mark.parametrize(("dtype", "noise"), [(np.float64, 1e-9), (np.float32, 1e-6)])
def test_rounding_noise_in_a_matrix_is_smoothed_on_a_copy(read, dtype, noise):
    random = np.random.default_rng(1)
    exact = squareform(pdist(random.normal(size=(600, 3))))
    noisy = (exact + random.normal(0, noise, exact.shape)).astype(dtype)
    before = noisy.copy()
    matrix = read(noisy, metric="precomputed").features
    assert np.array_equal(matrix, matrix.T) and not matrix.diagonal().any() and matrix.min() == 0
    assert np.allclose(matrix, exact, atol=10 * noise) and np.array_equal(noisy, before)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([1, 4, 2], "condensed.*order cannot be known"),
        ([[0, 1, 4], [1, 0, 2]], "square.* 2 rows and 3 columns"),
        ([[0, -1], [-1, 0]], "row 0 to row 1 .*negative"),
        ([[0, 1, 4], [1, 0, 2], [4, 2.1, 0]], "row 1 to row 2 .*not symmetric"),
        ([[0, 1, 1e9], [2, 0, 1e9], [1e9, 1e9, 0]], "row 0 to row 1 .*not symmetric"),
        ([[1, 0.5], [0.5, 1]], "diagonal"),
        ([[0, np.nan, 1], [1, 0, 1], [1, 1, 0]], "row 0 to row 1 .*missing"),
        ([[0, 1e200], [1e200, 0]], "overflow"),
        (np.broadcast_to(np.False_, (30_001, 30_001)), "limit is 30,000"),
    ],
)
def test_a_matrix_that_holds_no_distances(read, matrix, message):
    with pytest.raises(InputError, match=message):
        read(matrix, metric="precomputed")
