import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from scipy import stats

from csiwatch import CsiwatchError, Recording
from csiwatch.evaluation.identity import open_set_rules as rules
from csiwatch.evaluation.identity import published
from csiwatch.identity.walks import make_walk
from csiwatch.methods import Variant
from tests.identity.walkers import TINY, roster, saved, walk

torch.set_num_threads(1)
LABELS = np.repeat([0, 1, 2], 40)
POINTS = 5 * np.eye(4)[LABELS] + np.random.default_rng(0).normal(0, 0.4, (120, 4))


@pytest.fixture
def tiny(monkeypatch):
    small = {name: getattr(TINY, name) for name in ("layers", "width", "heads", "hidden", "latent")}
    build = published._Model
    monkeypatch.setattr(published, "_Model", lambda r, it: build(r, replace(it, **small)))
    monkeypatch.setattr(published, "_STEPS", 2)


def test_each_class_has_the_weibull_of_its_twenty_farthest_samples():
    def cosine(rows, to):
        return 1 - rows @ to / np.linalg.norm(rows, axis=1) / np.linalg.norm(to)

    found = np.exp(rules.class_weibulls(POINTS, LABELS)(POINTS))
    for label in range(3):
        distances = cosine(POINTS, POINTS[label == LABELS].mean(axis=0))
        fitted = stats.weibull_min.fit(np.sort(distances[label == LABELS])[-20:], floc=0)
        expected = stats.weibull_min.sf(distances, *fitted)
        np.testing.assert_allclose(found[:, label], expected, atol=0.01)


@pytest.mark.parametrize(
    "rule",
    [rules.class_weibulls, rules.maximum_softmax, rules.openmax, rules.extreme_value_machine],
)
def test_every_rule_names_a_class_and_scores_the_space_between_lower(rule):
    scores = rule(POINTS[:, :3], LABELS)(np.array([[0.0, 5, 0], [3, 3, 3]]))
    assert scores[0].argmax() == 1
    assert scores[0].max() > scores[1].max()


@pytest.mark.parametrize(
    ("adversarial", "logits", "risk"), [(False, [2, 1], 4), (True, [2, -1], 3)]
)
def test_reciprocal_points_on_a_worked_example(adversarial, logits, risk):
    head = published.ReciprocalPoints(2, 2, adversarial=adversarial)
    head.points.data = torch.tensor([[0.0, 0], [1, 1]])
    gait = torch.tensor([[2.0, 0]])
    assert head(gait).tolist() == [logits]
    entropy = np.log1p(np.exp(logits[1] - logits[0]))
    assert head.loss(gait, torch.tensor([0])).item() == pytest.approx(entropy + 0.1 * risk)


def test_amplitudes_stay_raw_but_lose_their_outliers():
    clean = walk(0, motion=0.01)
    spiked = Recording(clean.csi.copy(), clean.times)
    spiked.csi[70] *= 3
    found = published.raw_amplitudes(make_walk(spiked))
    np.testing.assert_allclose(found.mean(axis=0), clean.csi.mean(axis=0).ravel(), rtol=0.01)
    assert (found < 1.4 * found.mean(axis=0)).all()


def test_it_names_a_resident_only_in_the_room_that_it_learnt(tiny, monkeypatch):
    monkeypatch.setattr(published, "_STEPS", 30)
    walks = [make_walk(walk(person, take, room=person)) for person in (0, 1) for take in range(6)]
    judge = published.AsPublished(replace(roster([0, 1]), walks=walks)).judge()
    at_home, moved = (
        [judge(make_walk(walk(1, take, room=room))).person for take in range(50, 56)]
        for room in (1, 5)
    )
    assert at_home.count("1") >= 4
    assert "1" not in moved
    assert judge(make_walk(walk(1, subcarriers=30))).verdict == "undecided"


def test_the_extreme_value_machine_needs_two_residents():
    with pytest.raises(CsiwatchError, match="two residents"):
        published.AsPublished(roster([0])).judge("evm")


def test_the_command_shows_every_variant_beside_the_control(cli, tiny, tmp_path):
    rows = [f"{file.name},{who}" for who in range(3) for file in saved(tmp_path, who, 5)]
    (tmp_path / "walks.csv").write_text("\n".join(["file,person", *rows]))
    variants = [f"--variant={name}" for name in get_args(Variant)]
    options = "--encoder published --residents 2 --draws 1 --rate 30 --json"
    means = json.loads(
        cli("evaluate-identity", tmp_path / "walks.csv", *options.split(), *variants).out
    )
    assert {"published", "no walk", *get_args(Variant)} <= set(means)
    assert all(0 <= column["auroc"] <= 1 for column in means.values())
