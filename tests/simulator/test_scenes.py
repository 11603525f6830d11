from dataclasses import replace

import numpy as np
import pytest

from simulator.scenes.library import read_library
from simulator.scenes.materials import GRID_NM, material
from simulator.scenes.navigation import VN200
from simulator.scenes.routes import LEGS_M, Route, sortie, straight
from simulator.scenes.sensor import Sensor
from simulator.scenes.sites import POLYMERS, capped_lens, make_scene, white_tile
from simulator.simulation import Simulation, survey
from simulator.truth import true_labels
from wrackline.classes import BACKGROUND, POLYMER_CODES, WHITE
from wrackline.errors import FormatError
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.quality import signal_to_noise


def bands_of(reflectance):
    depth = -np.log(reflectance[(GRID_NM > 1100) & (GRID_NM < 1700)].clip(min=1e-3))
    return depth - np.polyval(np.polyfit(np.arange(len(depth)), depth, 1), np.arange(len(depth)))


def test_the_tables_polymers_have_the_bands_of_measured_ones(shared_data):
    measured = read_library([shared_data / "spectra" / "validate" / "plastic-scanner.csv"])
    typical = [
        np.median([bands_of(each.reflectance) for each in measured if each.label == POLYMER_CODES[name]], axis=0)
        for name in POLYMERS
    ]
    likeness = np.corrcoef([bands_of(material(name).reflectance) for name in POLYMERS], typical)[:5, 5:]
    assert likeness.argmax(axis=1).tolist() == [0, 1, 2, 3, 4]
    assert likeness.diagonal().min() > 0.85


def test_lines_do_not_depend_on_how_they_are_asked_for():
    simulation = replace(survey(seed=2), sensor=Sensor.faulty())
    together = simulation.frames(range(40))
    assert np.array_equal(together[37], replace(survey(seed=2), sensor=Sensor.faulty()).frames(range(37, 38))[0])
    assert not np.array_equal(together[0], survey(seed=3).frames(range(1))[0])


def test_a_site_goes_on_and_is_the_same_when_seen_again():
    scatter, corner = make_scene().scatter, np.array([50_000.0, -20_000.0])
    first = list(scatter.within(corner, corner + 20))
    list(scatter.within(corner + 100, corner + 200))
    assert list(scatter.within(corner, corner + 20)) == first
    assert len(first) == pytest.approx(24 * 24 * scatter.per_m2, rel=0.25)


@pytest.mark.parametrize(("name", "has_plastic"), [("beach", True), ("water", True), ("clean", False)])
def test_labels(name, has_plastic):
    codes = set(np.unique(true_labels(survey(name), range(400))))
    assert {WHITE, BACKGROUND} <= codes
    assert bool(codes & set(POLYMER_CODES.values())) == has_plastic


def test_the_true_profile_undoes_every_fault():
    def spectra(sensor):
        simulation = Simulation(white_tile(), Route(), sensor)
        return Corrector(simulation.profile)(simulation.frames(range(8)), simulation.stamps(range(8))).mean(axis=0)

    faulty = replace(Sensor.faulty(1), temperature_c=25, drift_dn_per_s=500)
    ideal, corrected = spectra(Sensor())[:, 100], spectra(faulty)[:, slice(*faulty.lit_samples)]
    assert np.quantile(np.abs(corrected - ideal[:, None]), 0.999) < 0.01 * ideal.max()


def test_noise_is_fresh_on_each_line_and_water_drowns_in_it():
    dark = Simulation(capped_lens(), Route()).frames(range(40)).astype(float)
    assert dark.std(axis=0, ddof=1).mean() == pytest.approx(46, rel=0.03)
    assert abs(np.corrcoef((dark[1] - dark[0]).ravel(), (dark[3] - dark[2]).ravel())[0, 1]) < 0.02
    water = survey("water")
    ratios = signal_to_noise(Corrector(water.profile)(water.frames(range(40, 44)), water.stamps(range(40, 44))))
    assert 2 < np.median(ratios[true_labels(water, range(40, 44)) == BACKGROUND]) < 10


def test_a_sortie_starts_and_ends_still_on_its_bank():
    route = sortie(bank_m=5)
    for motion in (route.at(np.array([0.0, 2.0])), route.at(route.seconds - np.array([2.0, 0.0]))):
        assert motion.position_m == pytest.approx(np.array([[0, 0, -5 - LEGS_M]] * 2))
        assert not motion.velocity_m_s.any() and not motion.attitude_deg[:, :2].any()


def test_navigation_errors_have_their_stated_size():
    times_s = np.arange(0, 3000.0, 30)
    true = straight().at(times_s)
    errors_m = np.vstack([VN200.measured(true, times_s, seed).position_m - true.position_m for seed in range(20)])
    assert np.sqrt(np.square(errors_m[:, :2]).sum(axis=1).mean()) == pytest.approx(VN200.position_m, rel=0.1)
    assert errors_m[:, 2].std() == pytest.approx(VN200.height_m, rel=0.1)


def test_a_library_as_a_spreadsheet_saves_it(tmp_path):
    header = ";".join(["Name", "Label", *map(str, range(1700, 899, -50))])
    (path := tmp_path / "a.csv").write_text(f"{header}\r\ncap;Other Plastic;;{';'.join(['0,5'] * 16)}\r\n", "utf-16")
    (cap,) = read_library([path])
    assert cap.label == POLYMER_CODES["other plastic"] and cap.reflectance == pytest.approx(0.5)
    assert {each.name for each in make_scene("beach", 0, [cap]).scatter.materials if each.is_plastic} == {"cap"}
    for row, cause in (
        ("cap;rubber" + ";1" * 17, "'rubber' on line 2"),
        ("cap;PE;1", "fewer than 10"),
        ("", "no spectra"),
    ):
        path.write_text(f"{header}\n{row}\n")
        with pytest.raises(FormatError, match=cause):
            read_library([path])


def test_a_corrected_line_is_the_same_in_any_block():
    simulation = Simulation(route=straight(1), sensor=Sensor.faulty())
    frames, stamps = simulation.frames(range(11)), simulation.stamps(range(11))
    correct = Corrector(simulation.profile)
    alone = [correct(frames[line : line + 1], stamps[line : line + 1]) for line in range(11)]
    np.testing.assert_array_equal(correct(frames, stamps), np.concatenate(alone))
