"""Users' tables: the same result however they were saved, or an error that names the cause."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contextual_envs.tables import files
from env_cases import arrivals, make, play

CLEAN = """id,spend,city,member,joined,outcome
11,1200.5,Zürich,True,1970-01-13,skip
12,,Oslo,False,1970-01-02,buy
13,-3.25,Lima,True,1970-02-01,buy
14,7,Oslo,False,1970-01-05,skip
"""
# spend, its gaps; Lima, Oslo, Zürich; member; days since 1970, weekday from Monday
CONTEXTS = [
    [1200.5, 0, 0, 0, 1, 1, 12, 1],
    [7, 1, 0, 1, 0, 0, 1, 4],
    [-3.25, 0, 1, 0, 0, 1, 31, 6],
    [7, 0, 0, 1, 0, 0, 4, 0],
]
REWARDS = [[0, 1], [1, 0], [1, 0], [0, 1]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def load(data, **keywords):
    keywords = keywords if "rewards" in keywords else {"label": "outcome"} | keywords
    return make("Classification", data=data, **keywords).unwrapped


def contents(env):
    rows = np.arange(len(env.data))
    return env.data.contexts(rows).tolist(), env.data.rewards(rows).tolist()


def frame():
    return pd.read_csv(io.StringIO(CLEAN), parse_dates=["joined"])


def first_covariate(data, **keywords):
    return [row[0] for row in contents(load(data, **keywords))[0]]


def labelled(**columns):
    table = pd.DataFrame(columns)
    return table.assign(outcome=np.arange(len(table)) % 2)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "title": "Outcome;;;;;\r\n\r\nLabel:;outcome\r\n" + EUROPEAN,
    "title over two lines": '"Sales,\nby outcome"\n' + CLEAN,
    "label's case and spaces": CLEAN.replace("outcome", " OutCome "),
    "padding": CLEAN.replace(",", ", "),
    "final delimiter": CLEAN.replace("\n", ",\n"),
    "no final newline": CLEAN.strip(),
    "repeated header": CLEAN + CLEAN.splitlines()[0],
    "words for missing": CLEAN.replace(",,", ",N/A,"),
    "a label's spelling": CLEAN.replace("02,buy", "02,Buy "),
    "accountants' minus": CLEAN.replace("-3.25", "(3.25)"),
    "line break in a name": CLEAN.replace("spend", '"total\nspend"'),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_text_files_as_people_save_them(text, saved):
    assert contents(load(saved(text))) == (CONTEXTS, REWARDS)


def test_every_format_gives_the_same_table(tmp_path, saved):
    frame().to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="notes")
        frame().to_excel(book, sheet_name="data", startrow=2, startcol=1)
    for data in [
        frame(),
        frame().convert_dtypes(),
        frame().astype(object),
        frame().astype({"city": "category", "outcome": "category"}).set_index("outcome"),
        pa.table(frame()),
        tmp_path / "a.parquet",
        str(tmp_path / "a.xlsx"),
        saved(gzip.compress(CLEAN.encode()), "a.csv.gz"),
    ]:
        assert contents(load(data)) == (CONTEXTS, REWARDS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(encoding, saved):
    path = saved(CLEAN.encode(encoding))
    with pytest.raises(ValueError, match="CSV UTF-8"):
        load(path)
    assert contents(load(path, encoding=encoding)) == (CONTEXTS, REWARDS)


def test_the_description_accounts_for_every_column(saved):
    assert load(saved(CLEAN), ignore="Member").description.splitlines() == [
        "table.csv (separated by commas, header on line 1): 4 rows, 7 covariates, 2 arms",
        "  id       left out: an id or row number",
        "  spend    number from -3.25 to 1200.5; 1 missing, set to the median and flagged",
        "  city     category with 3 values: 'Lima', 'Oslo', 'Zürich'",
        "  member   left out: ignored",
        "  joined   date from 1970-01-02 to 1970-02-01, as days, weekday",
        "  outcome  label, with arms (rows) 0 = 'buy' (2), 1 = 'skip' (2)",
    ]


def test_an_episode_pays_for_the_right_label():
    env = load(frame())
    steps = play(env, policy=lambda t: env.arms.index("buy"))[1]
    paid = sorted((f.context.tolist(), f.reward) for f in arrivals(steps))
    assert paid == sorted((x, buy) for x, (buy, _) in zip(CONTEXTS, REWARDS, strict=True))


def test_a_reward_column_for_each_arm(saved):
    env = load(saved("x;mail;call\n1;2,5;yes\n2;-1;no\n"), rewards=["Call", "mail"])
    assert contents(env) == ([[1], [2]], [[1, 2.5], [0, -1]])
    assert (env.arms, env.facts()["sigma"]) == (["call", "mail"], 1.75)
    steps = play(env, policy=lambda t: 0)[1]
    assert sorted((step[1], step[4]["regret"]) for step in steps) == [(0, 0), (1, 1.5)]


@settings(deadline=None, derandomize=True, database=None, max_examples=40)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=6, unique=True),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "€{}", "{} €"]),
)
def test_written_numbers_keep_their_value(cents, marks, unit):
    written = [unit.format(f"{c / 100:,.2f}".translate(str.maketrans(",.", marks))) for c in cents]
    assert first_covariate(labelled(x=written)) == [c / 100 for c in cents]


@pytest.mark.parametrize(
    ("text", "keywords", "values"),
    [
        ("x,outcome\n1.234,a\n2,b", {}, [1.234, 2]),
        ("x;y;outcome\n1.234;0,5;a\n2;1;b", {}, [1234, 2]),
        ("x\ty\toutcome\n1.234\t0,5\ta\n2\t1\tb", {}, [1234, 2]),
        ("x;y;outcome\n1.234;0.5;a\n2;1;b", {}, [1.234, 2]),
        ("x;outcome\n1,234;a\n2;b", {}, [1.234, 2]),
        ("x;outcome\n1.234;a\n2;b", {"decimal": ","}, [1234, 2]),
        ("x,outcome\n1.2.3,a\n1.10.0,b", {}, [1, 0]),
        ("x,outcome\n12.5%,a\n50%,b", {}, [0.125, 0.5]),
        ("x,outcome\n02/01/1970,a\n13/01/1970,b", {}, [1, 12]),
        ("x,outcome\n2/1/70,a\n1/13/70 12:00 PM,b", {}, [31, 12.5]),
        ("x,outcome\n02.01.1970,a\n03.01.1970,b", {}, [1, 2]),
        ("x,outcome\n02/01/1970,a\n03/01/1970,b", {"dayfirst": False}, [31, 59]),
        ('x,outcome\n2 Jan 1970,a\n"January 3, 1970",b', {}, [1, 2]),
        ("x,outcome\n1970-01-02T12:00+06:00,a\n1970-01-03,b", {}, [1.25, 2]),
        ("x,outcome\n06:00,a\n18:00,b", {}, [0.25, 0.75]),
        ("x,outcome\n75001,a\n10115,b", {"types": {"X": "category"}}, [1, 0]),
        ("x,outcome\n90210,a\n02134,b", {}, [1, 0]),
        ("x,outcome\n1970-01-01,a\n9999-12-31,b", {}, [0, 2_932_896]),
        ("x,outcome\n18-24,a\n25-34,b", {}, [0, 1]),
        ("id,outcome\n5,a\n6,b", {"types": {"id": "number"}}, [5, 6]),
    ],
)
def test_cells_that_could_be_misread(text, keywords, values, saved):
    assert first_covariate(saved(text), **keywords) == values


@pytest.mark.parametrize(
    ("labels", "arms"),
    [
        (["10", "9", "9.0", "10"], ["9", "10"]),
        (["None", "NA", "Mild", "mild"], ["Mild", "NA", "None"]),
        (["a", "A", "a", "A"], ["A", "a"]),
        ([True, False, True, True], ["false", "true"]),
        ([1, "two", 1, "two"], ["1", "two"]),
    ],
)
def test_labels_become_arms_in_order(labels, arms):
    assert load(pd.DataFrame({"x": [3, 1, 4, 1], "outcome": labels})).arms == arms


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (CLEAN, {"label": "outcom"}, "Did you mean 'outcome'"),
        (EUROPEAN, {"ignore": ["citty"]}, "Did you mean 'city'"),
        (CLEAN, {"label": None}, "Name either"),
        (CLEAN, {"label": "city", "rewards": ["id", "spend"]}, "Name either"),
        (CLEAN, {"rewards": ["id"]}, "at least two"),
        (CLEAN, {"ignore": ["outcome"]}, "also ignored"),
        (CLEAN, {"rewards": ["id", "spend"]}, "'spend': data row 2 has no reward"),
        (CLEAN, {"rewards": ["id", "city"]}, "'city': rewards must be numbers"),
        (CLEAN, {"types": {"city": "number"}}, "not every cell is a number"),
        (CLEAN.replace("member", "outcome"), {}, "2 columns are called"),
        (CLEAN.replace("1200.5", "1,200.5"), {}, "has 6 cells, but the row '11,1,200.5"),
        (CLEAN.replace(",Lima", ""), {}, "has 5"),
        (CLEAN.replace("02,buy", '02,"buy'), {}, "Line 3 has an unmatched quote"),
        (CLEAN.replace("Oslo", '"Oslo'), {}, "Line 3 has an unmatched quote"),
        (CLEAN.replace(",7,", ",#DIV/0!,"), {}, "'spend': .* '#DIV/0!' in data row 4"),
        (CLEAN.replace(",7,", ',"7,5",'), {}, "not all written one way"),
        (CLEAN.replace(",7,", ",inf,").replace(",,", ",1,"), {}, "inf is too large"),
        (CLEAN.replace("1970-01-05", "soon"), {}, "holds dates, but also 'soon'"),
        (CLEAN.replace("1970-01-05", "1970-13-05"), {}, "not a valid date"),
        (CLEAN + "Total,1204.25,,,,", {}, "is a summary"),
        (CLEAN.replace("skip", "buy"), {}, "two or more values"),
        (CLEAN.splitlines()[0], {}, "no rows of data"),
        ("", {}, "no row of names"),
        ("x;outcome\n1.234;a\n2;b", {}, "could be 1.234 or 1234"),
        ('x,outcome\n"1,234",a\n2,b', {}, "could be 1234 or 1.234"),
        ('x,y,outcome\n1.234,"1,5",a\n2,3,b', {}, "could be 1.234 or 1234"),
        ("x,outcome\n$1,a\n€2,b", {}, "not all written one way"),
        ("x,outcome\n02/01/2024,a\n03/01/2024,b", {}, "day or the month first"),
        ("x,outcome\n13/01/2024,a\n01/13/2024,b", {}, "same form as the others"),
        ("id,outcome\n1,a\n2,b", {}, "No column is left"),
    ],
)
def test_doubt_gets_an_error_that_names_the_cause(text, keywords, cause, saved):
    with pytest.raises(ValueError, match=cause):
        load(saved(text), **keywords)


def test_files_that_cannot_be_read(saved, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        load(tmp_path / "absent.csv")
    for name in ("a.xlsx", "a.parquet"):
        with pytest.raises(ValueError, match="not what its name says"):
            load(saved(CLEAN, name))
    with pytest.raises(TypeError, match="a path or a data frame"):
        load([[1, 2]])
    with pytest.raises(ValueError, match="lists or records"):
        load(labelled(x=[[1], [2]]))
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="over the limit"):
        load(saved(CLEAN))


def test_sheets_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "outcome"), (1, "a"), (2, None), (3.5, "b")]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.copy_worksheet(book.active)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="choose one with sheet="):
        load(tmp_path / "a.xlsx")
    env = load(tmp_path / "a.xlsx", sheet="Sheet")
    assert contents(env) == ([[1], [2], [3.5]], [[1, 0], [1, 0], [0, 1]])


def test_rows_without_a_label_are_left_out_aloud(saved):
    with pytest.warns(UserWarning, match="1 of 5 rows"):
        env = load(saved(CLEAN + "15,99,Rome,True,1970-01-01,\n"))
    assert contents(env) == (CONTEXTS, REWARDS)


def test_the_label_does_not_leak():
    outcome = np.repeat(["a", "b", "c"], 10)
    x = np.random.default_rng(0).random(30)
    table = pd.DataFrame({"n": range(30), "x": x, "code": np.repeat([7, 2, 5], 10)})
    table = table.assign(Outcome=outcome, outcome=outcome)
    with pytest.warns(UserWarning, match="repeats the label"):
        assert load(table).covariates == ["x"]
    assert load(table, ignore="Outcome", types={"code": "number"}).covariates == ["x", "code"]
    with pytest.warns(UserWarning, match="repeats a reward"):
        env = load(table.assign(copy=x)[["x", "n", "code", "copy"]], rewards=["x", "n"])
    assert env.covariates == ["code"]


def test_many_values_stay_small():
    n = 6000
    table = labelled(user=[f"u{i}" for i in range(n)], shop=[f"s{i % 1001}" for i in range(n)])
    env = load(table)
    assert len(env.covariates) == 33
    assert np.all(np.sum(contents(env)[0], axis=1) == 1)
    assert "an id or free text (6,000 distinct values)" in env.description
    with pytest.raises(ValueError, match="1,001 distinct values in 6,000 rows are too many"):
        load(table, label="shop")


def test_a_file_is_read_once_until_it_changes(saved):
    path = saved(CLEAN)
    assert load(path).data is load(str(path)).data
    saved(CLEAN.replace("1200.5", "12"))
    assert first_covariate(path)[0] == 12


def test_the_users_frame_is_untouched():
    table = frame()
    load(table)
    pd.testing.assert_frame_equal(table, frame())
