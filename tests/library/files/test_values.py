"""Weights, times and repeated pairs."""

import pytest


def table(name, values):
    return f"source\ttarget\t{name}\n" + "".join(f"a\tn{at}\t{value}\n" for at, value in enumerate(values))


@pytest.mark.parametrize(
    ("spelled", "options", "numbers"),
    [
        (["1.200", "+3", "1E2", "", "NaN"], {}, [1.2, 3, 100, None, None]),
        (["1,200", "0.5", "12,34,567", "NA"], {}, [1200, 0.5, 1234567, None]),
        (["1,200", "0,5", "1.200"], {}, [1.2, 0.5, 1200]),
        (["1\u202f200,5", "1 000", "1'000"], {}, [1200.5, 1000, 1000]),
        (["1,200"], {"decimal": "comma"}, [1.2]),
        (["1,200"], {"decimal": "."}, [1200]),
        (["1.200"], {"decimal": "comma"}, [1200]),
    ],
)
def test_numbers(read, spelled, options, numbers):
    assert [row[2] for row in read(table("weight", spelled), **options)] == numbers


@pytest.mark.parametrize(
    ("spelled", "mention"),
    [
        (["3", "1,200"], "--decimal"),
        (["1.5", "2,5", "3.5"], "'2,5'"),
        *((["1", bad], repr(bad)) for bad in ("#N/A", "inf", "1e999", "0x10", "1 2", "(4)", "5%")),
    ],
)
def test_numbers_that_are_refused(refusal, spelled, mention):
    message = refusal(table("weight", spelled))
    assert "line 3" in message
    assert mention in message


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-03-17T14:05:00Z",
        "2024-03-17 14:05",
        "2024-03-17 14:05:00 UTC",
        "2024-03-17T19:35:00+05:30",
        "2024-03-17 10:05:00 -0400",
        "2024-03-17T15:05:00.000000000+01:00[Europe/Paris]",
        "2024/3/17 14:05",
        "20240317T140500Z",
        "20240317140500",
        "17.03.2024 14:05",
        "17/3/24 14:05:00",
        "3/17/2024 2:05 PM",
        "17-Mar-24 14:05",
        "March 17th, 2024 at 2:05pm",
        "Sun, 17 Mar 2024 14:05:00 GMT",
        "1710684300",
        "1710684300.0",
        "1710684300000",
        "1710684300000000",
        "1710684300000000000",
    ],
)
def test_times(read, spelled):
    assert [row[2] for row in read(table("time", ["", spelled]))] == [None, "2024-03-17T14:05:00"]


@pytest.mark.parametrize(
    ("spelled", "options", "first"),
    [
        (["1/2/2024", "13/2/2024"], {}, "2024-02-01T00:00:00"),
        (["1/2/2024", "2/13/2024"], {}, "2024-01-02T00:00:00"),
        (["1/2/2024"], {"time_format": "month-first"}, "2024-01-02T00:00:00"),
        (["1.2.2024"], {}, "2024-02-01T00:00:00"),
        (["1/1/2024 12:30 AM"], {}, "2024-01-01T00:30:00"),
        (["2024-01-01T00:00:00.25", "2024-01-01T00:00Z"], {}, "2024-01-01T00:00:00.250000"),
        (["20240201"], {}, "2024-02-01T00:00:00"),
        (["1999", "2024"], {}, "1999-01-01T00:00:00"),
        (["45323.5"], {"time_format": "spreadsheet"}, "2024-02-01T12:00:00"),
        (["5", "90000"], {}, "1970-01-01T00:00:05"),
    ],
)
def test_a_column_of_times_is_read_one_way(read, spelled, options, first):
    assert read(table("time", spelled), **options)[0][2] == first


@pytest.mark.parametrize(
    ("spelled", "mention"),
    [
        (["1/2/2024"], "--time-format day-first"),
        (["45323"], "--time-format spreadsheet"),
        (["2024-02-01", "2024-02-30"], "line 3"),
        (["13/1/2024", "1/13/2024"], "line 3"),
        (["2024-02-01", "soon"], "'soon'"),
        (["2024-02-01 10:00 EST"], "EST"),
        (["1", "2", "1e30"], "line 4"),
    ],
)
def test_times_that_are_refused(refusal, spelled, mention):
    assert mention in refusal(table("time", spelled))


def test_times_with_no_header(read):
    assert read("1,2,2024-03-17\n") == [("1", "2", "2024-03-17T00:00:00")]
    assert read("1,2,3,1710684300\n") == [("1", "2", 3, "2024-03-17T14:05:00")]


REPEATED = "source,target,weight\na,b,4\nb,c,\nb,a,8\na,b,3\na,b,\n"


@pytest.mark.parametrize(
    ("repeats", "weights"),
    [("sum", [15, None]), ("mean", [5, None]), ("max", [8, None]), ("last", [3, None]), ("count", [4, 1])],
)
def test_repeats(read, repeats, weights):
    assert [row[2] for row in read(REPEATED, "undirected", repeats=repeats)] == weights


def test_repeats_that_differ_are_refused_with_both_lines(refusal):
    assert "4 at line 2 and 3 at line 5" in refusal(REPEATED)


def test_a_repeated_pair_keeps_its_latest_time_and_last_follows_it(read):
    content = "source,target,weight,time\na,b,{},2024-02-01\na,b,1,2024-01-01\na,b,1,\n"
    assert read(content.format(1)) == [("a", "b", 1, "2024-02-01T00:00:00", "2024-01-01T00:00:00")]
    assert read(content.format(7), repeats="last")[0][:4] == ("a", "b", 7, "2024-02-01T00:00:00")


def test_the_kind_decides_what_a_repeat_is(read, kind):
    assert len(read("1,2\n2,1\n", kind)) == (1 if kind == "undirected" else 2)
