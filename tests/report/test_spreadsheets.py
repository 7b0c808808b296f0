import csv
import io

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from semvec_fast._report import spreadsheets
from semvec_fast._report.spreadsheets import as_cell, write_documents


def read_back(cell):
    return next(csv.reader(io.StringIO(f"{cell},end\n", newline="")))[0]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\n=1", "＝1", '=F("a,b")', "- item"]
)
def test_formulas_become_text(text):
    assert read_back(as_cell(text)) == "'" + text.replace("\n", "\n'")


@pytest.mark.parametrize(
    "text", ["-3", "+4", "-0.5", "-1,200.50", "-3,5", "-1e-05", "-7%", "a=b;c"]
)
def test_numbers_and_plain_text_stay(text):
    assert read_back(as_cell(text)) == text


@given(st.text())
def test_any_text_is_one_cell(text):
    assert read_back(as_cell(text)).replace("'", "") == text.replace("'", "")


def cells_written(texts, names, delimiter):
    file, shares = io.BytesIO(), np.full((len(texts), len(names)), 0.5)
    write_documents(file, [(texts[0], texts)] * 2, shares, np.zeros(len(texts), bool), names)
    lines = io.StringIO(file.getvalue().decode("utf-8-sig"), newline="")
    return list(csv.reader(lines, delimiter=delimiter))


@pytest.mark.parametrize("delimiter", ",;\t")
@given(st.lists(st.text(';\t\n\r ",=-@a', max_size=8), min_size=1, max_size=4))
@example(["a;=1+1", "a\t=1+1", "a\n=1+1", 'a;"=1+1', "a; =1+1"])
def test_no_separator_uncovers_a_formula(delimiter, texts):
    for row in cells_written(texts, texts, delimiter):
        assert not any(cell.lstrip().startswith(tuple("=-@")) for cell in row)


def test_every_column_has_a_name_of_its_own():
    names = ["main_topic", "document_index", "main_topic_topic", "=a", "'=a"]
    header, row = cells_written(["main_topic"], names, ",")
    assert len(set(header)) == len(header)
    assert row[header.index("main_topic")] == header[-len(names)] == "main_topic_topic"


def test_rows_stay_aligned_across_blocks(monkeypatch):
    monkeypatch.setattr(spreadsheets, "_CELLS_AT_ONCE", 7)
    shares = np.random.default_rng(0).dirichlet([1, 1], 10).astype(np.float32)
    shares[0] = 1, 0
    file, notes = io.BytesIO(), [f"line\n{i}" for i in range(10)]
    write_documents(file, [("b", notes)], shares, np.arange(10) == 4, ["=a", "b"])
    header, *rows = csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert header == ["document_index", "b_input", "main_topic", "'=a", "b"]
    for i, row in enumerate(rows):
        main = "" if i == 4 else ["'=a", "b"][shares[i].argmax()]
        assert row[:3] == [str(i), notes[i], main]
    np.testing.assert_allclose(np.array([row[3:] for row in rows], float), shares, atol=6e-6)
