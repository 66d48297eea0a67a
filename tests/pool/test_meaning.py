"""The pool holds what the user means, or the run stops and says why."""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import freewidth as fw
from freewidth.errors import InputError
from freewidth.report.assumptions import lost_groups

MATRIX = ",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n"
DISTANCES = [[0, 1, 4], [1, 0, 2], [4, 2, 0]]


@pytest.mark.parametrize("name", ["Applicant No", "userid", "OBJECTID", "zip", "Postal Code", "FID"])
def test_ids_and_codes_are_no_features(read, name):
    table = {name: [104, 311, 207], "humid": [1, 5, 2], "Mach number": [0.5, 0.7, 2]}
    assert read(table).feature_names == ("humid", "Mach number")
    assert read(table, features=name).feature_names == (name,)


def test_a_leading_counter_is_no_feature(read):
    table = {"Participant": range(1, 31), "a": np.arange(30) ** 2, "b": np.arange(30) % 4}
    assert read(table).feature_names == ("a", "b")


@pytest.mark.parametrize(
    "form", ["[{}, {}, {}]", "[ {}  {} {}]", "{{{},{},{}}}", "array([{}, {}, {}], dtype=float32)", "{} {} {}"]
)
def test_vectors_written_as_text(read, form):
    vectors = [[0.5, -1.5, 2.0], [0.25, 1.0, 3e-05], [-1.0, 0.0, 1.0]]
    table = {"stars": [1, 5, 3], "vector": [form.format(*row) for row in vectors]}
    np.testing.assert_allclose(
        read(table, metric="cosine").features, vectors / np.linalg.norm(vectors, axis=1)[:, None]
    )
    assert read(table, features="vector").features.tolist() == vectors
    with pytest.raises(InputError, match=r"'vector'.*'stars'.*--features"):
        read(table)


@pytest.mark.parametrize("cell", ["[1.0, 2.0]", "[1.0, ..., 3.0]", "[1.0, 2.0, nan]"])
def test_a_broken_vector_stops_the_run(read, cell):
    with pytest.raises(InputError, match="row 2"):
        read({"stars": [1, 5, 3], "vector": ["[1, 2, 3]", "[3, 2, 1]", cell]}, metric="cosine")


@pytest.mark.parametrize(
    "columns",
    [
        {"X": [10, 20], "Y": [50, 60]},
        {"lon": [10, 20], "lat": [50, 60]},
        {"geometry": ["POINT (10 50)", "SRID=4326;POINT Z(20 60 7)"]},
    ],
)
def test_places_are_found_by_name_or_form(read, columns):
    pool = read({"elev": [1, 2], "slope": [3, 5], **columns}, metric="haversine")
    assert pool.features.tolist() == [[50, 10], [60, 20]]
    assert read(columns).metric == ("euclidean" if "X" in columns else "haversine")


def test_other_columns_are_never_taken_for_coordinates(read):
    table = {"elev": [1, 2], "slope": [3, 5]}
    with pytest.raises(InputError, match="--features LATITUDE,LONGITUDE"):
        read(table, metric="haversine")
    with pytest.raises(InputError, match="POINT"):
        read(table | {"shape": ["POLYGON ((0 0, 1 1, 0 1, 0 0))"] * 2}, metric="haversine")


def test_smiles_become_morgan_fingerprints(read, monkeypatch):
    table = {"structure": ["CC(=O)O", "OC(C)=O", "c1ccccc1"], "active": [1, 0, 1]}
    pool = read(table)
    assert (pool.metric, pool.features.shape) == ("jaccard", (3, 2048))
    # One molecule spelt in two ways; and benzene has one environment for each radius.
    assert np.array_equal(*pool.features[:2]) and pool.features[2].sum() == 3
    with pytest.raises(InputError, match=r"row 1.*valid SMILES"):
        read({"smiles": ["CCO", "C1CC", "CC"]})
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(InputError, match=r"pip install rdkit"):
        read(table, metric="tanimoto")


def test_hex_fingerprints_are_named(read):
    with pytest.raises(InputError, match="hexadecimal"):
        read({"fp": ["0a" * 21, "f3" * 21], "active": [0, 1]}, metric="tanimoto")


def test_rows_of_unit_length_are_not_rescaled(read):
    assert read({"u": [0.6, 0.8, 1], "v": [0.8, -0.6, 0]}).provenance["scale"] == "none"
    assert read({"u": [0.6, 0.8, 2], "v": [0.8, -0.6, 0]}).provenance["scale"] == "standard"


@pytest.mark.parametrize("code", [-1e20, 1e20])
def test_scaling_does_not_round_ordinary_rows_together(read, code):
    for scale in ("standard", "minmax"):
        gaps = np.diff(read({"x": [0, 0.3, 2, 4, code]}, scale=scale).features[:4, 0])
        np.testing.assert_allclose(gaps / gaps[0] * 0.3, [0.3, 1.7, 2])


def test_several_answers_in_a_cell(read):
    table = {"x": [1, 2, 3], "g": ["Bus", "Bike", "Bus, Bike"]}
    with pytest.raises(InputError, match="several answers"):
        read(table, group="g")
    assert len(read(table, group="g:each").groupings[0].labels) == 3
    assert len(read(table | {"g": ["Congo", "Chad", "Congo, Dem. Rep."]}, group="g").groupings[0].labels) == 3


@pytest.mark.parametrize("labels", [["3.1", "3.10"], ["01", "1"], ["AA", "Aa"]])
def test_each_keeps_labels_as_written(read_text, labels):
    pool = read_text("x,g\n1,{}\n2,{}\n".format(*labels), group="g:each")
    assert list(pool.groupings[0].labels) == labels and not pool.provenance["notes"]


def test_every_merge_is_reported(read):
    pool = read({"x": [1, 2, 3, 4, 5], "g": ["01", "1", "2", "01", "1"]}, group="g")
    assert len(pool.groupings[0].labels) == 2 and "'01', '1'" in pool.provenance["notes"][0]


@pytest.mark.parametrize("labels", [["TRUE", "FALSE", "NA"], ["a", "b", "#SPILL!"]])
def test_missing_labels(read, labels):
    assert read({"x": [1, 2, 3], "g": labels}, group="g", drop_missing=True).size == 2


@pytest.mark.parametrize("key", ["id", "isolate"])
def test_labels_are_joined_by_id(read, save, labels_of, key):
    labels = save(f"{key},site\nc,S\nz,S\na,N\nb,E\n", "labels.csv")
    assert labels_of(read(save(MATRIX), labels=labels, group="site", metric="precomputed")) == list("NES")
    table = save(f"{key},x\na,1\nb,2\nc,4\n")
    assert labels_of(read(table, labels=labels, group="site")) == list("NES")
    with pytest.raises(InputError, match="'b' is on no rows"):
        read(table, labels=save(f"{key},site\nc,S\nz,S\na,N\n", "labels.csv"), group="site")


def test_ids_are_also_known_by_what_they_hold(read, labels_of):
    pool = read(
        {"subj": [11, 12, 13], "x": [1, 2, 4]}, labels={"subj": [13, 11, 12], "g": list("SNE")}, group="g"
    )
    assert labels_of(pool) == list("NES") and pool.feature_names == ("x",)
    pool = read(
        {"sample": list("abc"), "x": [1, 2, 4]}, labels={"name": list("cab"), "g": list("SNE")}, group="g"
    )
    assert labels_of(pool) == list("NES")


@pytest.mark.parametrize(("name", "metric"), [("embedding", "cosine"), ("InChI", "tanimoto")])
def test_no_other_column_stands_in_for_the_one_meant(read, name, metric):
    with pytest.raises(InputError, match=name):
        read({name: ["AAAAPw==", "AACAPw=="], "active": [1, 1]}, metric=metric)


def test_shuffled_row_numbers_are_never_passed_over(read, save, labels_of):
    labels, rows = save("id,site\n3,S\n1,N\n2,E\n", "labels.csv"), ",1,2,3\n1,0,1,4\n2,1,0,2\n3,4,2,0\n"
    options = {"labels": labels, "group": "site", "metric": "precomputed"}
    assert labels_of(read(save(rows), **options)) == list("NES")
    with pytest.raises(InputError, match="different orders"):
        read(save(",x\n1,5\n2,6\n3,9\n"), labels=labels, group="site")
    save("id,site\nc,S\na,N\nb,E\n", "labels.csv")
    assert labels_of(read(save(rows), **options)) == list("SNE")


def test_a_series_is_joined_by_its_index(read, labels_of):
    frame = pd.DataFrame({"x": [1, 2, 4], "g": list("NES")}, index=list("abc"))
    shuffled = frame.iloc[[2, 0, 1]]
    assert (
        labels_of(read(frame, group=shuffled.g))
        == labels_of(read(frame, group=shuffled[["g"]]))
        == list("NES")
    )
    assert read(frame, score=shuffled.x).scores.tolist() == [1, 2, 4]
    assert labels_of(read(frame, group=pd.Series(list("pqr")))) == list("pqr")
    plain = frame.reset_index(drop=True)
    assert labels_of(read(plain.iloc[[2, 0, 1]], group=plain.g.iloc[[1, 2, 0]])) == list("SNE")
    with pytest.raises(InputError, match="different orders"):
        read(plain, group=plain.g.iloc[[1, 2, 0]])


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,,\nb,1,0,\nc,4,2,0\n",
        ",a,b,c\na,,,\nb,1,,\nc,4,2,\n",
        ",c,b,a\na,4,1,0\nb,2,0,1\nc,0,2,4\n",
        "from,to,km\na,b,1\nc,a,4\nb,c,2\nc,b,2\n",
    ],
)
def test_triangles_and_pair_lists(read, save, text):
    pool = read(save(text), metric="precomputed", header=True)
    assert pool.features.tolist() == DISTANCES and pool.ids.of(np.arange(3)) == ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,km\na,b,1\nc,a,4\n", "'b', 'c'.* missing"),
        ("from,to,km\na,b,1\na,b,4\n", "'a', 'b'.*one distance"),
        (",a,b,c\na,0,,\nb,1,0,\nc,,2,0\n", "'a', 'c'.* missing"),
        (",a,b,c\na,0,-40.5,1e9\nb,-40.5,0,1e9\nc,1e9,1e9,0\n", "'a', 'b'.*negative"),
        (",a,b,c\na,0,500.25,1e9\nb,17.5,0,1e9\nc,1e9,1e9,0\n", "'a', 'b'.*not symmetric"),
        (",a,b,c\na,0.5,2.5,1e9\nb,2.5,0,1e9\nc,1e9,1e9,0\n", "'a', 'a'.*diagonal"),
        (",a,b,c\na,0,1e-20,4e-20\nb,3e-20,0,2e-20\nc,4e-20,2e-20,0\n", "'a', 'b'.*not symmetric"),
    ],
)
def test_a_refused_matrix_names_the_pair(read, save, text, message):
    with pytest.raises(InputError, match=message):
        read(save(text), metric="precomputed")


def test_one_id_on_several_rows(read):
    with pytest.raises(InputError, match="'ann' is on 2 rows"):
        read({"who": ["ann", "bo", "ann"], "x": [1, 2, 3]}, id="who")


def test_a_group_that_is_dropped_whole_is_named(read):
    table = {"x": [1, 2, None, None, 5], "g": list("aabac")}
    facts = read(table, group="g", drop_missing=True, exclude=[4]).provenance
    assert facts["lost_groups"] == {"g": ["b"]} and "every row of b" in next(lost_groups(facts))


def test_excluded_rows_cannot_be_read_back_but_verify(save, tmp_path):
    rows = "id,x\n" + "".join(f"person{row},{row**2}\n" for row in range(9))
    path, listing = save(rows), save("person8\nperson3\n", "withdrawn.txt")
    result = fw.select(path, 3, exclude=f"@{listing}", workers=1)
    for name in ("result.json", "result.html"):
        result.save(tmp_path / name)
        assert not any(word in (tmp_path / name).read_text() for word in ("person8", "person3", "withdrawn"))
    listing.unlink()
    assert not fw.verify(tmp_path / "result.json", path).failed
    sealed = json.loads((tmp_path / "result.json").read_text())["input"]["excluded_rows"]
    assert fw.verify(replace(result, input={**result.input, "excluded_rows": sealed[::-1]}), path).failed
    # The same rows of a file that differs in one unselected cell give unrelated text.
    other = fw.select(save(rows.replace(",1\n", ",2\n")), 3, exclude="person8,person3", workers=1)
    assert other.input["excluded_rows"][-16:] != sealed[-16:]
