import shutil
import sqlite3
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundstation.importing import import_paths
from groundstation.store import Store
from groundstation.store.values import ReviewState
from tests.groundstation.samples import FLIGHT, NOON_S, alert, put_pass, review, shown
from wrackline.errors import FormatError


@pytest.fixture
def store():
    with Store(None) as opened:
        yield opened


def detect_again(store, alerts, version="again"):
    store.put_alerts(FLIGHT, alerts, version, exact=True)
    store.show_result(store.result_key(FLIGHT, version))


@given(st.permutations([0, 0, 1, 2, 2, "spectrum", "name"]))
def test_any_order_of_repeated_messages_stores_one_alert_at_its_last_revision(messages):
    with Store(None) as store:
        for message in messages:
            if message == "spectrum":
                store.put_spectrum(FLIGHT, 1, [0.5] * 60)
            elif message == "name":
                store.put_flight(FLIGHT, name="flight-0001")
            else:
                store.put_alerts(FLIGHT, [alert(1, revision=message, pixels=10 + message)])
        assert store.alerts(FLIGHT) == [alert(1, revision=2, pixels=12)]
        assert store.spectrum(shown(store)[1].key) == [0.5] * 60
        assert store.flights()[0].name == "flight-0001"


def test_the_radio_never_replaces_what_came_from_a_file(store):
    exact, rounded = alert(1, confidence=0.912), alert(1, confidence=0.9, colour="blue")
    store.put_alerts(FLIGHT, [rounded])
    store.put_alerts(FLIGHT, [exact], exact=True)
    store.attach(store.result_key(FLIGHT), "picture", [(1, b"crop")], exact=True)
    store.put_alerts(FLIGHT, [rounded])
    store.put_thumbnail(FLIGHT, 1, b"thumbnail")
    assert store.alerts(FLIGHT) == [replace(exact, colour="blue")]
    assert store.attachment(shown(store)[1].key, "picture") == b"crop"


def test_a_failed_transaction_stores_nothing(store):
    with pytest.raises(KeyError), store.transaction():
        store.put_alerts(FLIGHT, [alert(1)])
        raise KeyError
    assert store.flights() == []


def test_a_review_survives_a_revision_and_can_be_undone(store):
    store.put_alerts(FLIGHT, [alert(1, ended=False)])
    review(store, 1, note="net")
    undo = review(store, 1, verdict="not litter", checked_polymer="PP")
    store.put_alerts(FLIGHT, [alert(1, north_m=9, revision=1)])
    assert shown(store)[1].review == ReviewState("not litter", "PP", False, "net")
    review(store, 1, **undo)
    assert shown(store)[1].review == ReviewState(note="net")


@pytest.mark.parametrize(
    ("host", "part", "expected"),
    [(None, "confirmed", "confirmed"), (None, "duplicate", None), ("not litter", "confirmed", "not litter")],
)
def test_a_merged_part_passes_its_review_on_but_never_hides_its_host(store, host, part, expected):
    store.put_alerts(FLIGHT, [alert(1), alert(2)])
    review(store, 1, note="one end", **({"verdict": host} if host else {}))
    review(store, 2, verdict=part, note="other end")
    store.put_alerts(FLIGHT, [alert(2, revision=1, merged_into=1)])
    assert {id: each.review for id, each in shown(store).items()} == {
        1: ReviewState(expected, note="one end\nother end")
    }


def test_a_note_or_an_undo_that_comes_after_the_merge_reaches_the_host(store):
    store.put_alerts(FLIGHT, [alert(1), alert(2)])
    key = shown(store)[2].key
    undo = store.edit(key, collected=True)
    store.put_alerts(FLIGHT, [alert(2, revision=1, merged_into=1)])
    store.edit(key, note="typed meanwhile")
    store.edit(key, **undo)
    assert shown(store)[1].review == ReviewState(note="typed meanwhile")


def test_an_edit_that_comes_after_a_new_version_reaches_it(store):
    store.put_alerts(FLIGHT, [alert(1)])
    key = shown(store)[1].key
    store.put_alerts(FLIGHT, [alert(7, north_m=1)], "again")
    store.show_result(store.result_key(FLIGHT, "again"))
    store.edit(key, verdict="confirmed")
    assert shown(store)[7].review == ReviewState("confirmed")


def test_a_host_that_arrives_late_still_inherits(store):
    store.put_alerts(FLIGHT, [alert(2)])
    review(store, 2, collected=True)
    store.put_alerts(FLIGHT, [alert(2, revision=1, merged_into=1)])
    store.put_alerts(FLIGHT, [alert(1)])
    assert shown(store)[1].review.collected


def test_reviews_carry_to_a_new_version_and_back_by_line_and_sample(store):
    store.put_alerts(FLIGHT, [alert(1, line=10), alert(2, line=50), alert(3, line=90)])
    review(store, 1, verdict="confirmed", checked_polymer="PET")
    review(store, 2, verdict="not plastic")
    review(store, 3, note="only the first model found it")
    beside = alert(9, line=10, sample=150, box=(9, 140, 11, 160))
    detect_again(store, [alert(1, line=51), alert(2, line=11, sample=103), beside])
    assert [each.review for each in shown(store).values()] == [
        ReviewState("not plastic"),
        ReviewState("confirmed", "PET"),
        ReviewState(),
    ]
    review(store, 1, verdict="confirmed")
    store.show_result(store.result_key(FLIGHT))
    assert shown(store)[2].review.verdict == "confirmed"
    assert shown(store)[3].review.note == "only the first model found it"


def test_a_rejected_speck_does_not_reject_the_sheet_that_a_new_model_finds_there(store):
    store.put_alerts(FLIGHT, [alert(1, line=50, box=(50, 99, 50, 101))])
    review(store, 1, verdict="not plastic")
    detect_again(store, [alert(1, line=50, box=(20, 30, 80, 170))])
    assert shown(store)[1].review.verdict is None


def test_merging_keeps_both_sides_reviews_and_can_be_repeated(tmp_path):
    with Store(tmp_path / "operator.sqlite") as operator:
        put_pass(operator, [alert(1), alert(2), alert(3)])
        review(operator, 3, verdict="not plastic")
        shutil.copy(operator.path, tmp_path / "analyst.sqlite")  # while it is open, as an operator might
        with Store(tmp_path / "analyst.sqlite") as analyst:
            detect_again(analyst, [alert(11, north_m=1), alert(12, north_m=2), alert(13, north_m=3)])
            review(analyst, 11, verdict="not litter", checked_polymer="PP", note="a crate")
            review(operator, 1, verdict="confirmed", collected=True, note="heavy")
            review(operator, 3, verdict=None)
            put_pass(operator, [alert(1)], flight="b2")
            operator.put_thumbnail("b2", 1, b"picture")
            operator.place("b2", "Platamona", "June")
            for _ in range(2):
                assert import_paths(analyst, [operator.path, analyst.path]) == [FLIGHT, "b2"]
                assert [each.review for each in shown(analyst).values()] == [
                    ReviewState("confirmed", "PP", True, "a crate\nheavy"),
                    ReviewState(),
                    ReviewState(),
                ]
            assert (analyst.flights()[1].site, analyst.flights()[1].survey) == ("Platamona", "June")
            assert analyst.attachment(shown(analyst, "b2")[1].key, "picture") == b"picture"
            assert analyst.track("b2") == operator.track("b2")


def test_an_edit_wins_over_one_from_a_clock_that_runs_ahead(store, monkeypatch):
    store.put_alerts(FLIGHT, [alert(1)])
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 4e9)
        review(store, 1, verdict="duplicate")
    review(store, 1, verdict="confirmed")
    store.show_result(store.result_key(FLIGHT))
    assert shown(store)[1].review.verdict == "confirmed"


def test_a_survey_is_the_local_day_until_it_is_named(store):
    for flight, hours in (("morning", 10), ("afternoon", 15)):  # either side of midnight UTC, in New Zealand
        store.put_alerts(flight, [alert(1, lon_deg=175.0, unix_s=NOON_S + hours * 3600)])
    assert [flight.survey for flight in store.flights()] == ["2024-06-22"] * 2
    store.place("morning", survey=" winter  count ")
    assert store.flights()[0].survey == "winter count"
    store.place("morning", survey="")
    assert store.flights()[0].survey == "2024-06-22"


def test_only_new_flights_take_the_stations_site(store):
    store.put_alerts("old", [alert(1)])
    store.new_flights_place = ("Platamona", None)
    for flight in ("old", "new"):
        store.put_alerts(flight, [alert(2)])
    assert [flight.site for flight in store.flights()] == ["Unnamed site", "Platamona"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (None, "cannot be used as a store"),
        ("CREATE TABLE tiles (a)", "not a wrackline store"),
        (f"PRAGMA application_id = {int.from_bytes(b'wrak')}; PRAGMA user_version = 99", "newer wrackline"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, sql, cause):
    path = tmp_path / "other"
    if sql:
        sqlite3.connect(path).executescript(sql).connection.close()
    else:
        path.write_text("some notes " * 100)
    before = path.read_bytes()
    with pytest.raises(FormatError, match=cause):
        Store(path)
    assert path.read_bytes() == before
