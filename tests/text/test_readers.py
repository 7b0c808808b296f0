import bz2
import csv
import gzip
import io
import json
import lzma
import warnings
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast.text.readers import is_line_file, read_documents, read_table

TEXTS = ["Café, please; thanks", 'She said "no"', "two\nlines", "", "a\ttab", '"Opens quoted']
ROWS = [["id", "answer", "age"], *([str(i), text, "30"] for i, text in enumerate(TEXTS))]


def spreadsheet(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", column="answer", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / name, column, **options))

    return read


VARIANTS = {
    "clean": spreadsheet(),
    "semicolons": spreadsheet(delimiter=";"),
    "tabs": spreadsheet(delimiter="\t"),
    "bars": spreadsheet(delimiter="|"),
    "all quoted": spreadsheet(quoting=csv.QUOTE_ALL),
    "all quoted, tabs": spreadsheet(quoting=csv.QUOTE_ALL, delimiter="\t"),
    "byte-order mark": "\ufeff" + spreadsheet([[row[1], row[0]] for row in ROWS]),
    "CRLF": spreadsheet().replace("\n", "\r\n"),
    "CR": spreadsheet().replace("\n", "\r"),
    "no last line end": spreadsheet().rstrip("\n"),
    "empty rows": spreadsheet([[], *ROWS[:3], [], ["", " ", ""], *ROWS[3:], ["", "", ""]]),
    "title": spreadsheet([["Survey, March"], [], *ROWS]),
    "padded title": spreadsheet([["Survey", "", ""], ["By", "us", ""], *ROWS], delimiter=";"),
    "title like the column": spreadsheet([["Answer"], *ROWS]),
    "separator line": "sep=;\n" + spreadsheet(delimiter=";"),
    "other case and spaces": spreadsheet([["ID", " Answer\xa0", "Age"], *ROWS[1:]]),
    "empty last column": spreadsheet([[*row, ""] for row in ROWS]),
    "short rows": spreadsheet([ROWS[0], *(row[:2] for row in ROWS[1:])]),
}


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.txt"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(read, variant, name):
    assert read(VARIANTS[variant], name) == TEXTS


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(read, ending, module):
    assert read(module.compress(spreadsheet().encode()), f"a.csv.{ending}") == TEXTS


def test_very_long_cell(read):
    long = "word, " * 500_000
    assert read(spreadsheet([["id", "answer"], ["1", long]])) == [long]


def test_commas_are_text_in_a_table_of_one_column(read):
    assert read('answer\nyes, really\n"a\nb"\n\nno; never\n') == [
        "yes, really",
        "a\nb",
        "no; never",
    ]


def test_spaces_after_separators(read):
    assert read('id, answer\n1, "yes, really"\n') == ["yes, really"]


@pytest.mark.filterwarnings("ignore:.*read as several rows")
@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "second", "third"],
        ['"opens here', "second", 'closes here"', "fourth"],
        ['"Heat" is a film', '"All of it"', '"', '""', '"'],
    ],
)
@pytest.mark.parametrize("layout", ["{}\tx", "x\t{}", "x\t{}\tx"])
def test_unquoted_tsv_keeps_rows_and_quotes(read, texts, layout):
    lines = [layout.format(text) for text in ["answer", *texts]]
    assert read("\n".join(lines), "a.tsv") == texts


def test_quotes_do_not_join_cells_or_short_rows(read):
    content = 'id\tanswer\tsize\n1\t"big\t5"\n2\t"opens\n3\tcloses"\n'
    assert read(content, "a.tsv") == ['"big', '"opens', 'closes"']


@pytest.mark.filterwarnings("ignore:.*read as several rows")
@given(st.lists(st.text('ab "', max_size=6), max_size=8))
def test_unquoted_tsv_never_merges_rows(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "unquoted.tsv"
    path.write_text("id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts)))
    found = [text.replace('"', "") for text in read_documents(path, "text")]
    assert found == [text.replace('"', "") for text in texts]


@given(st.lists(st.text('ab ",;\n', max_size=6), max_size=8), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(spreadsheet([("id", "text"), *enumerate(texts)], delimiter=separator))
    assert list(read_documents(path, "text")) == texts


@pytest.mark.parametrize(
    ("cell", "texts", "reading"),
    [("a\nb\tc", ['"a', 'c"'], "several rows"), ("a\nb\nc\td", ["a\nb\nc\td"], "one cell")],
)
def test_a_cell_that_looks_like_rows(read, cell, texts, reading):
    rows = [["id", "answer"], [1, "x\ny"], [2, cell]]
    assert read(spreadsheet(rows, delimiter="\t"), "a.tsv") == ["x\ny", cell]
    with pytest.warns(UserWarning, match=f"lines 2 to .* read as {reading}; .* commas"):
        assert read(spreadsheet(rows[::2], delimiter="\t"), "a.tsv") == texts


@given(st.lists(st.text('a"\t\n', max_size=6), max_size=5), st.integers(0, 2))
def test_a_quoted_tsv_is_read_back_or_warned_of(tmp_path_factory, texts, position):
    path = tmp_path_factory.getbasetemp() / "quoted.tsv"
    rows = [[*"xy"[:position], text, *"xy"[position:]] for text in ["text", *texts]]
    path.write_text(spreadsheet(rows, delimiter="\t"))
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*may be one quoted cell")
        with suppress(UserWarning):
            assert list(read_documents(path, "text")) == texts


def test_a_last_column_with_no_name_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text("id,answer,\n1,a,\n2,b,check this\n3,c\n")
    table = read_table(tmp_path / "a.csv", "answer")
    assert list(table.rows) == [["1", "a"], ["2", "b", "check this"], ["3", "c", ""]]
    assert table.columns == ["id", "answer", ""]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\nid;reply\n1;a\n", {}, "no column 'answer'; its columns are 'id', 'reply'$"),
        ("id,kind\n1,answer\n2,question\n", {}, "no column 'answer'"),
        ("id,reply\n1,a\n", {"column": None}, "--text-column; its columns are 'id', 'reply'"),
        ("Answer,ANSWER\na,b\n", {}, "2 columns called 'answer'"),
        ("", {}, "is empty"),
        (
            "id,answer\n1,a\n2,yes, really\n",
            {},
            "line 3: the header has 2 cells and this row has 3",
        ),
        ("id\tanswer\n1\tbroken\nin two\n", {}, "line 3: .* line break"),
        ('id,answer\n1,"a\nb"\n2,"open\n3,c\n', {}, "line 4: .* double quote"),
        ('answer\n"a\nb"\n', {"name": "a.tsv"}, "lines 2 to 3, may be one quoted cell"),
        (b"id,answer\n" + b"1,a\n" * 5000 + b"2,caf\xe9\n", {}, "line 5,002, .* --encoding"),
        ("id,answer\n".encode("utf-16"), {}, "--encoding"),
        ("id,answer\n".encode("utf-16-le"), {}, "--encoding"),
        ("id,answer\n", {"encoding": "klingon"}, "encoding must be .* 'klingon'"),
        ("PK", {"name": "a.xlsx"}, "save the sheet as CSV"),
        ("not parquet", {"name": "a.parquet"}, "cannot be read as Parquet"),
        ('{"answer": "a"}\n{"answer"\n', {"name": "a.jsonl"}, "line 2, is not a JSON object"),
        ('{"Answer": "a"}\n{"answer": "b"}\n', {"name": "a.jsonl"}, "line 2: .* one spelling"),
        ('{"Answer": "a", "ANSWER": "b"}\n', {"name": "a.jsonl"}, "2 columns called 'answer'"),
        ("id,answer,\n1,yes, really,\n", {}, "line 2: .* this row has 4"),
        ('{"answer": ["a"]}\n', {"name": "a.jsonl"}, "line 1: 'answer' holds a structure"),
        ('{"id": 1}\n{"reply": "a"}\n', {"name": "a.jsonl"}, "its columns are 'id', 'reply'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_messages_name_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_named_encoding(read, encoding):
    assert read(spreadsheet().encode(encoding), encoding=encoding) == TEXTS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv", "folder/a.txt"])
def test_wide_text_without_a_byte_order_mark_is_refused(tmp_path, name, encoding):
    content = {"a.jsonl": '{"t": "да"}\n', "a.csv": "t\nда\n"}.get(name, "да\n")
    (tmp_path / "folder").mkdir()
    (tmp_path / name).write_bytes(content.encode(encoding))
    source = tmp_path / name.partition("/")[0], None if name.endswith(".txt") else "t"
    with pytest.raises(ValueError, match=r"line \d, .*UTF-16 without a byte-order mark"):
        sv.Corpus.from_file(*source)
    assert list(sv.Corpus.from_file(*source, encoding)) == [["да"]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_stray_nul_further_down_parts_tokens(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("some words\n" * 500 + "a\0b")
    assert sv.Corpus.from_file(tmp_path / "a.txt", encoding=encoding)[-1] == ["a", "b"]


def test_json_lines_with_changing_keys(tmp_path):
    records = [{"id": 1}, {"Text": "a", "id": 2}, {"Text": None, "tags": ["x"]}, {"Text": 7}]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    table = read_table(tmp_path / "a.jsonl", "text")
    assert list(table.rows) == [["1", ""], ["2", "a"], ["", "", '["x"]'], ["", "7", ""]]
    assert (table.columns, table.text_index) == (["id", "Text", "tags"], 1)


def test_parquet(tmp_path):
    import pyarrow as pa
    from pyarrow import parquet

    columns = {"n": [1.5, float("nan")], "Text": ["a", None]}
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert list(read_table(tmp_path / "a.parquet", "text").rows) == [["1.5", "a"], ["", ""]]


def test_folder_is_read_in_order_without_hidden_files(tmp_path):
    (tmp_path / "a").mkdir()
    for name, text in {"b.txt": "two\nlines", "a/z": "", ".hidden": "no"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(b"packed"))
    rows = [["a/z", ""], ["b.txt", "two\nlines"], ["c.txt.gz", "packed"]]
    assert list(read_table(tmp_path).rows) == rows
    assert not is_line_file(tmp_path, None)


def test_blank_lines_of_a_line_file_are_documents(read):
    assert read("a\r\n\r\nb\u2028c\n", "a.txt", None) == ["a", "", "b\u2028c"]
    assert is_line_file("a.txt.gz", None)
    assert not is_line_file("a.txt", "text")
    assert not is_line_file("a.CSV.gz", None)
