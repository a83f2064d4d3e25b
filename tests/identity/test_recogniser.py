from dataclasses import replace
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis

from csiwatch import Recording
from csiwatch.identity import gait_model, signature
from csiwatch.identity.features import describe
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.room_state import group_by_state
from csiwatch.identity.roster import Roster
from csiwatch.identity.stay import Stay
from csiwatch.identity.validation import validation_notes
from csiwatch.identity.walks import make_walk
from csiwatch.offline import find_walks
from csiwatch.recording import View
from csiwatch.simulation import Home
from tests.identity.walkers import walk


@cache
def seen(person, take, link="", **options):
    return describe(make_walk(walk(person, take, **options)), link=link)


def rows(name, person, count=10, first=0, **options):
    return [(seen(person, first + take, **options), name, "monday") for take in range(count)]


def fit(taught, **corrected):
    return Recogniser.fit(Roster(*zip(*taught, strict=True), **corrected))


def answer(recogniser, motion):
    verdict = recogniser.weigh(motion).verdict
    return verdict.person or verdict.verdict


HOME = rows("Ada", 0) + rows("Ben", 1)


def test_a_signature_measures_a_mahalanobis_distance():
    learnt, new = np.split(np.random.default_rng(0).normal(size=(44, 5)) * np.arange(1, 6), [40])
    covariance = np.cov(learnt.T)
    ridge = 0.01 * np.trace(covariance)
    precision = ridge * np.linalg.inv(covariance + ridge * np.eye(5))
    expected = [mahalanobis(it.mean(0), learnt.mean(0), precision) for it in (new, new[2:])]
    found = signature.Gaussian.fit(learnt, 0.01).log_distances(new, np.array([[0, 1], [0.5, 1]]))
    assert np.exp(found) == pytest.approx(expected)


def test_gait_odds_compare_densities_of_students_t():
    shapes, offset = (np.array([[2, 0.5], [0.5, 1]]), np.eye(2) * 5), np.array([1, -2])
    own, anybody = (gait_model._log_density(offset, shape, np.arange(2)) for shape in shapes)
    expected = [stats.multivariate_t(shape=shape, df=6).logpdf(offset) for shape in shapes]
    assert own - anybody == pytest.approx(expected[0] - expected[1])


@pytest.mark.parametrize("count", [3, 5, 10])
@pytest.mark.parametrize("residents", [1, 3])
def test_few_walks_or_one_resident_bring_no_errors(count, residents):
    recogniser = fit([row for who in range(residents) for row in rows(str(who), who, count)])
    for take in range(50, 56):
        assert recogniser.weigh_features(seen(take, 0)).verdict.verdict != "resident"
        own = recogniser.weigh_features(seen(0, take)).verdict
        assert (own.person or own.verdict) in ("0", "undecided")


def test_residents_who_walk_alike_are_not_named_by_chance():
    twins = fit(rows("Ada", 0) + rows("Twin", 0, first=20))
    assert {answer(twins, walk(0, take)) for take in range(50, 56)} == {"undecided"}
    assert validation_notes(twins)[0].startswith(
        "of 6 held-out walks, 0 are named correctly, 0 wrongly"
    )
    assert validation_notes(fit(HOME))[0].startswith("of 6 held-out walks, 6 are named correctly")


@pytest.mark.parametrize(("first", "second"), [(0, 7), (7, 0), (0, 1)])
def test_two_walkers_in_one_interval_get_no_name_and_no_accusation(first, second):
    csi = np.concatenate([walk(first, 50).csi, walk(second, 51).csi])
    assert answer(fit(HOME), Recording(csi, np.arange(len(csi)) / 30)) == "undecided"


@pytest.mark.parametrize("person", [0, 6])
def test_only_a_whole_walk_is_judged(person):
    recogniser, whole = fit(HOME), walk(person, 50, seconds=8)
    assert answer(recogniser, whole) == ("stranger" if person else "Ada")
    stopped = whole.csi.copy()
    stopped[90:150] = stopped[90]
    for motion in (whole[:90], View(whole, cut=True), Recording(stopped, whole.times)):
        assert answer(recogniser, motion) == "undecided"


def test_each_state_of_the_room_keeps_its_own_walks():
    # In the changed room, Ada stirs the channel as walker 20 and Ben as walker 21.
    half_taught = HOME + rows("Ada", 20, 6, room=3)
    moved = fit(half_taught + rows("Ben", 21, 6, room=3))
    assert "room changed" in fit(HOME).weigh(walk(20, 50, room=3)).verdict.reason
    assert answer(fit(half_taught), walk(21, 50, room=3)) == "undecided"
    found = [answer(moved, walk(who, 50, room=3)) for who in (20, 21, 22)]
    assert found == ["Ada", "Ben", "stranger"]
    for who in (0, 1, 7):
        assert moved.weigh(walk(who, 50)).verdict == fit(HOME).weigh(walk(who, 50)).verdict


def test_a_state_that_returns_is_the_same_state():
    walks = [seen(0, take, room=room) for take in range(4) for room in (0, 3)]
    assert {tuple(it.walks) for it in group_by_state(walks)} == {(*walks[::2],), (*walks[1::2],)}


def test_links_and_radios_are_kept_apart():
    others = rows("Ada", 1, link="stairs") + rows("Ben", 2, link="attic", subcarriers=30)
    recogniser = fit(rows("Ada", 0, link="hall") + rows("Ben", 1, link="hall") + others)
    assert answer(recogniser, View(walk(1, 50), "hall")) == "Ben"
    assert answer(recogniser, View(walk(1, 50), "stairs")) == "Ada"
    assert answer(recogniser, walk(2, 50, subcarriers=30)) == "Ben"
    assert answer(recogniser, View(walk(7), "stairs")) == "undecided"  # it may be Ben
    assert "on this link" in recogniser.weigh(View(walk(0, 50), "cellar")).verdict.reason


def test_the_still_channel_shows_a_change_that_a_walk_would_hide():
    calm = walk(0, motion=0)

    def with_still(person, take, still):
        return describe(make_walk(View(walk(person, take), still=still)))

    recogniser = fit([(with_still(p, t, calm), str(p), "") for p in (0, 1) for t in range(10)])
    shifted = Recording(calm.csi * (1 + 0.15 * np.cos(np.arange(24)))[:, None, None], calm.times)
    assert recogniser.weigh_features(with_still(7, 0, calm)).verdict.verdict == "stranger"
    assert not recogniser.weigh_features(with_still(7, 0, calm)).verdict.by_gait
    assert "room changed" in recogniser.weigh_features(with_still(7, 0, shifted)).verdict.reason


@pytest.mark.parametrize("kind", ["strangers", "not_walks"])
def test_a_corrected_walk_is_not_named_again(kind):
    corrected = fit(HOME, **{kind: [seen(0, 50)]})
    assert [answer(it, walk(0, 50)) for it in (fit(HOME), corrected)] == ["Ada", "undecided"]
    assert answer(corrected, walk(1, 50)) == "Ben"


@pytest.mark.parametrize(
    ("opinion", "expected"),
    [("Ada", ["Ada", "undecided", "undecided"]), ("", ["undecided", "undecided", "stranger"])],
)
def test_a_network_can_only_withhold_a_verdict(opinion, expected):
    network = SimpleNamespace(packet_shape=seen(0, 0).packet_shape, opinion=lambda _: opinion)
    recogniser = replace(fit(HOME), network=network)
    assert [answer(recogniser, walk(person, 50)) for person in (0, 1, 6)] == expected


def test_a_guest_is_doubted_and_a_resident_is_not():
    recogniser = fit(HOME)
    assert recogniser.weigh_features(seen(0, 50)).knows("Ada")
    assert not recogniser.weigh_features(seen(0, 50, room=3)).knows("Ada")
    assert recogniser.doubt([seen(0, 50), seen(0, 51)], "Ada") is None
    assert "another resident" in recogniser.doubt([seen(1, 50)], "Ada")
    assert "unlike" in recogniser.doubt([seen(7, 50)], "Ada")


def test_gait_names_a_stay_after_the_furniture_has_moved():
    home = Home(1)
    slow, *_, fast = sorted(range(15), key=lambda person: home.person(person).speed)

    def passes(person, day):
        scenes = (home.walk(person, day=day, take=take) for take in range(4))
        return [describe(make_walk(next(find_walks(scene.record())))) for scene in scenes]

    taught = [(w, str(p), str(day)) for p in (slow, fast) for day in (0, 1) for w in passes(p, day)]
    recogniser = fit(taught)
    named = 0
    for person, day in product((slow, fast), (5, 6)):
        stay = Stay()
        *_, last = [stay.add(recogniser.weigh_features(one)) for one in passes(person, day)]
        assert (last.person or last.verdict) in (str(person), "undecided")
        named += last.verdict == "resident"
    assert named >= 2
    # Walking to and fro is no slow crossing of the hall.
    stay, ten_s = Stay(), np.log([10], dtype=np.float16)
    for one in passes(fast, 5):
        piece = replace(one, is_piece=True, traits=np.r_[ten_s, one.traits[1:]])
        assert stay.add(recogniser.weigh_features(piece)).verdict == "undecided"


def test_the_length_of_a_piece_of_endless_walking_means_nothing():
    def pieces(person):
        return [describe(make_walk(view)) for view in find_walks(walk(person, seconds=60))]

    paced = fit([(piece, str(who), "") for who in (0, 1) for piece in pieces(who)])
    assert answer(paced, walk(6)) == "stranger"
    long = fit(rows("Ada", 0, 5, seconds=20) + rows("Ben", 1, 5, seconds=20))
    assert long.weigh_features(pieces(6)[1]).verdict.verdict == "stranger"
    assert answer(long, walk(6, seconds=10)) == "undecided"


def test_a_stranger_in_a_changed_room_is_one_by_gait_alone():
    home = Home(1)
    *slow, _, _, _, fast = sorted(range(6), key=lambda person: home.person(person).speed)

    def passed(person, day, take):
        return describe(make_walk(next(find_walks(home.walk(person, day=day, take=take).record()))))

    takes = product(slow, (0, 1), range(4))
    recogniser, stay = fit([(passed(p, d, t), str(p), str(d)) for p, d, t in takes]), Stay()
    verdicts = [stay.add(recogniser.weigh_features(passed(fast, 5, take))) for take in range(4)]
    assert {it.by_gait for it in verdicts if it.verdict == "stranger"} == {True}


def test_a_robot_near_the_link_gets_no_name_for_a_chance_cadence():
    home = Home(0)
    taught = [
        (describe(make_walk(view)), str(person), "monday")
        for person, take in product((0, 1), range(10))
        for view in find_walks(home.walk(person, take=take).record())
    ]
    recogniser, robot = fit(taught), home.timeline(120, people=(), robot=True).record()
    assert [answer(recogniser, view) for view in find_walks(robot)] == ["undecided"] * 12
    for person, take in product((0, 1), range(10, 13)):
        (view,) = find_walks(home.walk(person, take=take).record())
        assert recogniser.weigh(view).is_walk
