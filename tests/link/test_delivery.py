import json
import random
from dataclasses import replace

import numpy as np
import pytest

from groundstation.receiver import gate
from groundstation.receiver.gate import Gate, Routed
from payload.uplink import outbox
from payload.uplink.journal import Journal
from payload.uplink.outbox import Lane
from payload.uplink.sender import BURST_S, HEALTH_OVERDUE_S, Sender
from tests.link.field import FLIGHT, KEY, UDP_HEADER_BYTES, Field, make_alert
from wrackline.link.codec import REASON_PENDING, data_body, encode
from wrackline.link.messages import Announcement, Health, Thumbnail
from wrackline.link.packets import MAX_PACKET_BYTES, Kind, Packet, seal, unseal

BAD_AIR = {"loss": 0.3, "duplicates": 0.1, "corruption": 0.05, "delay_s": 1.0}
SPECTRUM = tuple(np.linspace(1.1, 0.4, 60).round(4).tolist())


def drained(field, *lanes):
    return lambda: not field.sender.outbox.waiting(*(lanes or [Lane.ALERTS]))


def attachments(field, kind):
    return dict(field.store.query("SELECT id, content FROM attachments WHERE kind = ?", (kind,)))


def shown_health(field):
    return {drone: json.loads(health) for drone, *_, health in field.store.query("SELECT * FROM drones")}


def test_each_alert_is_stored_once_at_its_last_revision_whatever_happens(tmp_path):
    field, rng = Field(tmp_path, **BAD_AIR), random.Random(0)
    final, forged = {}, 0
    for second in range(500):
        field.down.loss = field.up.loss = 1 if 100 <= second < 400 else BAD_AIR["loss"]
        revised = rng.sample(sorted(final), min(len(final), 1))
        for number in (*revised, 2 * second + 1, 2 * second + 2):
            final[number] = make_alert(number, final[number].revision + 1 if number in final else 0)
            field.sender.add_alert(FLIGHT, final[number])
        field.save()
        field.run(1)
        if second in (40, 250, 430, 460):
            field.restart_drone()
        if second in (70, 300, 445, 460):
            forged += field.gate.counts["forged"]
            field.restart_ground()
    assert field.run(600, drained(field))
    assert len(final) == 1000
    assert field.store.alerts(FLIGHT) == list(final.values())
    assert forged
    assert field.gate.counts["replayed"]
    field.save()
    assert field.journal.load() == []


def test_forged_and_replayed_packets_change_nothing_and_are_counted(tmp_path):
    field = Field(tmp_path)
    field.sender.add_alert(FLIGHT, make_alert(1))
    field.run(5)
    recorded = [each for each in field.down.overheard if unseal(each, KEY).kind == Kind.DATA]
    ticket = unseal(recorded[0], KEY).session
    invented = Packet(Kind.DATA, ticket, 1000, data_body(FLIGHT, [encode(make_alert(2))]))
    flipped = [recorded[0][:at] + bytes([byte ^ 1]) + recorded[0][at + 1 :] for at, byte in enumerate(recorded[0])]
    forged = [seal(invented, bytes(32)), b"", recorded[0][:-1], recorded[0] + b"\0", bytes(60_000), *flipped]
    field.gate.take([], field.now_s + 1)
    before, received = field.store.counters(), field.gate.counts["received"]

    replayed = field.down.overheard + field.up.overheard
    assert field.gate.take([Routed(each, "elsewhere") for each in forged + replayed], field.now_s + 2) == []
    assert field.gate.counts == {"received": received, "forged": len(forged), "replayed": len(replayed)}

    field.restart_ground()
    replies = field.gate.take([Routed(each, "elsewhere") for each in field.down.overheard], 0)
    assert [unseal(reply, KEY).kind for reply, _ in replies] == [Kind.WELCOME]
    assert field.gate.counts == {"received": 0, "forged": 0, "replayed": len(recorded)}
    assert field.store.counters() == before


@pytest.mark.parametrize("restart", [False, True])
def test_replayed_and_forged_replies_neither_clear_the_queue_nor_fake_a_connection(tmp_path, restart):
    field = Field(tmp_path)
    field.run(5)
    field.restart_ground()
    field.run(10)
    if restart:
        field.restart_drone()
    field.down.loss = 1
    field.sender.add_alert(FLIGHT, make_alert(1))
    field.run(10)
    last = unseal(field.up.overheard[-1], KEY)
    forged = seal(last._replace(counter=999, body=(40).to_bytes(4, "little") + b"\xff" * 8), bytes(32))
    for packet in (*field.up.overheard, *field.down.overheard, forged):
        field.sender.hear(packet, field.now_s)
    assert field.sender.outbox.waiting(Lane.ALERTS) == 1
    assert not field.sender.connected(field.now_s)


def test_five_alerts_a_second_pass_beside_health_within_500_bytes_a_second(tmp_path):
    field, seconds = Field(tmp_path), 40
    for number in range(1, 401):
        field.sender.add_alert(FLIGHT, make_alert(number, spectrum=SPECTRUM))
    for second in range(seconds):
        field.health = replace(field.health, alerts=second)
        field.run(1)
        assert second - shown_health(field)["gull"]["alerts"] <= HEALTH_OVERDUE_S
    assert len(field.store.alerts(FLIGHT)) >= 5 * seconds
    assert len(field.store.track(FLIGHT)) >= seconds - 3
    assert not attachments(field, "spectrum")
    sent_bytes = sum(len(packet) + UDP_HEADER_BYTES for packet in field.down.overheard)
    assert sent_bytes <= 500 * (seconds + BURST_S) + MAX_PACKET_BYTES + UDP_HEADER_BYTES
    assert max(map(len, field.down.overheard)) <= MAX_PACKET_BYTES


def test_alerts_go_first_then_spectra_then_pictures_and_the_newest_leads(tmp_path):
    field = Field(tmp_path)
    for number in range(1, 21):
        field.sender.add_alert(FLIGHT, make_alert(number, spectrum=SPECTRUM))
        field.sender.add_thumbnail(FLIGHT, Thumbnail(number, bytes(500)))
    assert field.run(10, lambda: field.store.alerts(FLIGHT))
    assert field.store.alerts(FLIGHT)[-1].id == 20
    assert field.run(10, lambda: attachments(field, "spectrum"))
    assert len(field.store.alerts(FLIGHT)) == 20
    assert field.run(20, lambda: attachments(field, "picture"))
    assert len(attachments(field, "spectrum")) == 20
    assert np.frombuffer(attachments(field, "spectrum")[1], "<f4") == pytest.approx(SPECTRUM, abs=0.002)
    field.sender.add_alert(FLIGHT, make_alert(21))
    assert field.run(0.7, lambda: len(field.store.alerts(FLIGHT)) == 21)


def test_pictures_arrive_whole_though_either_end_restarts_among_their_parts(tmp_path):
    field, rng = Field(tmp_path, **BAD_AIR), random.Random(0)
    pictures = {number: rng.randbytes(rng.randrange(1, 1500)) for number in range(1, 13)}
    for number, picture in pictures.items():
        field.sender.add_thumbnail(FLIGHT, Thumbnail(number, picture))
    for restart in (field.restart_ground, field.restart_drone, field.restart_ground):
        field.run(12)
        field.save()
        restart()
    assert field.run(300, drained(field, Lane.THUMBNAILS))
    assert attachments(field, "picture") == pictures


def test_nothing_is_acknowledged_while_the_store_fails(tmp_path):
    field = Field(tmp_path)
    field.run(2)
    field.store.query("PRAGMA query_only = ON")
    field.sender.add_alert(FLIGHT, make_alert(1))
    assert not field.run(20, drained(field))
    assert "Nothing can be stored" in field.gate.problems[0]
    field.store.query("PRAGMA query_only = OFF")
    assert field.run(20, drained(field))
    assert field.store.alerts(FLIGHT) == [make_alert(1)]
    assert not field.gate.problems


def test_alerts_still_arrive_when_only_the_way_back_is_lost(tmp_path):
    field = Field(tmp_path)
    field.run(2)
    field.up.loss = 1
    for number in range(1, 61):
        field.sender.add_alert(FLIGHT, make_alert(number))
        field.run(0.5)
    field.run(2)
    assert len(field.store.alerts(FLIGHT)) == field.sender.outbox.waiting(Lane.ALERTS) == 60


def test_a_new_station_learns_the_flight_and_why_the_drone_is_not_ready(tmp_path):
    field = Field(tmp_path)
    problems = ("The lens cap seems to be on: take it off. " * 4, "No fix at 45° north.")
    field.health = Health(problems=problems, warnings=("The profile is old.",))
    field.sender.announce(FLIGHT, Announcement("flight-0007", 1_800_000_000.5, True))
    assert field.run(5, lambda: shown_health(field))
    assert shown_health(field)["gull"]["problems"] == [REASON_PENDING]
    field.run(5)
    field.store.close()
    (tmp_path / "store.sqlite").unlink()
    field.restart_ground()
    field.run(8)
    shown = shown_health(field)["gull"]
    assert (tuple(shown["problems"]), shown["warnings"]) == (problems, ["The profile is old."])
    assert [(each.name, each.drone, each.simulated) for each in field.store.flights()] == [
        ("flight-0007", "gull", True)
    ]
    field.health = Health()
    field.run(3)
    assert shown_health(field)["gull"]["problems"] == shown_health(field)["gull"]["warnings"] == []


def test_health_is_never_repeated_or_shown_out_of_order(tmp_path):
    field, shown = Field(tmp_path, delay_s=4), []
    for second in range(40):
        field.health = Health(alerts=second)
        field.run(1)
        shown += [each["alerts"] for each in shown_health(field).values()]
    assert len(set(shown)) > 10
    assert shown == sorted(shown)
    field.health = None
    field.run(20)
    last = field.store.query("SELECT * FROM drones")
    field.run(10)
    assert field.store.query("SELECT * FROM drones") == last


def test_drones_that_share_a_channel_and_a_name_are_kept_apart(tmp_path):
    store, keys = Field(tmp_path).store, [KEY, bytes(32)]
    station = Gate(store, keys)
    senders = {f"{number:016x}": Sender(key, "gull", 500) for number, key in enumerate(keys, 1)}
    for flight_id, sender in senders.items():
        sender.add_alert(flight_id, make_alert(1))
        sender.set_health(flight_id, Health())
    for now_s in range(4):
        packets = [Routed(packet, None) for sender in senders.values() if (packet := sender.next_packet(now_s))]
        for reply, _ in station.take(packets, now_s):
            for sender in senders.values():
                sender.hear(reply, now_s)
    assert [store.alerts(flight_id) for flight_id in senders] == [[make_alert(1)]] * 2
    assert [sender.outbox.waiting(*Lane) for sender in senders.values()] == [0, 0]
    assert store.query("SELECT * FROM drones ORDER BY 1")[1][0] == "gull (key 2)"


def test_recorded_hellos_do_not_push_out_a_live_drone(tmp_path):
    field = Field(tmp_path)
    field.run(2)
    hellos = [Sender(KEY, "old", 500).next_packet(0) for _ in range(2 * gate.MAX_SESSIONS)]
    field.gate.take([Routed(each, None) for each in hellos], field.now_s)
    field.sender.add_alert(FLIGHT, make_alert(1))
    assert field.run(1, drained(field))


def test_a_wrong_key_and_another_version_are_named(tmp_path):
    station = Field(tmp_path).gate
    station.take([Routed(Sender(bytes(32), "gull", 500).next_packet(0), None)] * gate.WRONG_KEY_PACKETS, 0)
    assert "none fits the link key" in station.problems[0]
    assert station.take([Routed(seal(Packet(Kind.HELLO, bytes(6), 0, b"gull", version=2), KEY), None)], 0) == []
    assert "link version 2" in station.problems[0]


def test_a_link_that_never_carried_an_answer_is_named(tmp_path):
    field = Field(tmp_path)
    field.up.loss = 1
    field.run(15)
    assert "both directions" in field.gate.problems[0]
    field.up.loss = 0
    field.run(3)
    assert not field.gate.problems


def test_a_full_queue_drops_its_oldest_and_counts_them(tmp_path, monkeypatch):
    monkeypatch.setitem(outbox.LANE_LIMITS, Lane.ALERTS, 10)
    field = Field(tmp_path)
    for number in range(1, 16):
        field.sender.add_alert(FLIGHT, make_alert(number))
        field.save()
    assert field.sender.outbox.dropped == 5
    assert [slot.number for slot, _ in field.journal.load()] == list(range(6, 16))


def test_a_damaged_queue_is_set_aside_and_a_new_one_begun(tmp_path):
    journal = Journal(tmp_path)
    journal.path.write_bytes(b"not a database" * 100)
    assert journal.load() == []
    assert journal.path.name in journal.problem
    slot = outbox.Slot(Lane.ALERTS, FLIGHT, 1)
    assert journal.save({slot: b"record"})
    assert (journal.load(), journal.problem) == ([(slot, b"record")], None)
    assert journal.path.with_suffix(".damaged").read_bytes().startswith(b"not a database")
