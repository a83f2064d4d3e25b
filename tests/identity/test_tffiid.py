import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from csiwatch import CsiwatchError, Recording, Site, errors
from csiwatch.identity.tffiid import model_selection
from csiwatch.identity.tffiid.calibration import calibrate
from csiwatch.identity.tffiid.folding import fold
from csiwatch.identity.tffiid.network import Network
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.tffiid.training import Trainer, held_out_walks
from csiwatch.identity.walks import make_walk
from csiwatch.site.serving import RecogniserCache
from tests.identity.walkers import TINY, roster, walk, walks

torch.set_num_threads(1)
QUICK = replace(TINY, epochs=2, steps=2)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    for person, name in enumerate(["Ada", "Ben"]):
        site.enroll_walk(name, *walks(person))
    return site


@pytest.mark.parametrize(
    ("shape", "rate", "count"),
    [((20, 52), 8, 1), ((5000, 30, 3, 3), 1000, 1), ((1600, 256), 100, 3), ((50, 1), 10, 1)],
)
def test_any_radio_gives_windows_of_the_same_length(shape, rate, count):
    csi = np.random.default_rng(0).uniform(1, 2, shape)
    tokens = windows(make_walk(Recording(csi, np.arange(shape[0]) / rate)), Settings())
    assert tokens.shape[:2] == (count, 40)
    assert np.isfinite(tokens).all()


@pytest.mark.parametrize(
    "settings",
    [Settings(), replace(TINY, kernels=()), replace(TINY, kernels=(3, 3), reconstruction=False)],
)
def test_numpy_inference_equals_the_pytorch_network(settings):
    torch.manual_seed(0)
    network = Network(7, 3, settings)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        centre, scale, tokens = (
            torch.randn(7),
            torch.rand(7) + 1,
            torch.randn(4, settings.tokens, 7),
        )
        network(tokens)  # moves the batch normalisation's statistics
        network.eval()
        expected = network.layers[0](network.embed((tokens - centre) / scale) + network.ranges())
    folded = fold(network, centre, scale)
    for window, encoded in zip(tokens, expected, strict=True):
        np.testing.assert_allclose(folded.encode(window.numpy()), encoded, atol=2e-4)


def test_the_autoencoders_loss_has_the_kl_term():
    network, gait = Network(7, 3, TINY).eval(), torch.randn(5, TINY.width)
    mean, log_variance = network.encoder(gait).chunk(2, dim=1)
    normal = torch.distributions.Normal
    kl = torch.distributions.kl_divergence(normal(mean, (log_variance / 2).exp()), normal(0, 1))
    expected = ((network.decoder(mean) - gait).square().sum() + 0.5 * kl.sum()) / gait.numel()
    torch.testing.assert_close(network.reconstruct(gait)[1], expected)


def test_training_learns_the_people():
    trainer = Trainer(roster([0, 1, 2], 10), replace(TINY, epochs=8))
    trainer.run()
    encoder = trainer.calibrate().encoder
    right = [
        encoder.distances(make_walk(w)).argmin() == p for p in range(3) for w in walks(p, 5, 50)
    ]
    assert np.mean(right) > 0.85
    residents, strangers = (
        [encoder.distances(make_walk(w)).min() for p in people for w in walks(p, 3, 50)]
        for people in ((0, 1, 2), (5, 6, 7))
    )
    assert max(residents) < np.median(strangers)


def test_training_is_seeded_and_stops_early():
    twins = replace(roster([0], 12), people=["Ada", "Twin"] * 6)  # nothing to learn

    def losses(**changes):
        seen = []
        trainer = Trainer(twins, replace(QUICK, **changes))
        trainer.run([make_walk(walk(5))], lambda *report: seen.append(report))
        return seen

    assert losses() == losses() != losses(seed=1)
    assert len(losses(epochs=50, patience=1, steps=8)) < 20


def test_held_out_walks_are_the_last_visit():
    one = roster([0])
    assert held_out_walks(replace(one, visits=list("aabbcc"))).tolist() == [0, 0, 0, 0, 1, 1]


def test_the_better_encoder_serves_and_can_be_overridden(site, monkeypatch):
    with pytest.raises(CsiwatchError, match="train it first"):
        Site(site.folder, encoder="tffiid").judge(walk(0))
    trained = site.train(settings=QUICK, unlabelled=[walk(9)])
    assert not trained.is_better
    assert site.serving().why.startswith("encoder: light (balanced accuracy")
    stored = Site(site.folder, encoder="tffiid").judge(walk(0, 50))
    cache = RecogniserCache(site.folder, "light")
    direct = calibrate(trained.network, cache.amplitudes(*cache.taught()))
    loaded = Site(site.folder, encoder="tffiid").serving().recogniser.network
    assert loaded.judge(make_walk(walk(0, 50))) == direct.judge(make_walk(walk(0, 50)))
    assert site.serving().recogniser.network is None

    monkeypatch.setattr(model_selection, "compare", lambda *_: (True, "it won"))
    site.train(settings=QUICK, unlabelled=[walk(9)])
    assert site.judge(walk(0, 50)) == stored
    assert site.serving().recogniser.network
    assert Site(site.folder, encoder="light").serving().why == "encoder: light"
    assert "train it again" in site.enroll("Cy", walks(2)).notes[-1]
    assert site.judge(walk(2, 50)).person == "Cy"


@pytest.mark.parametrize("kernels", [(1, 3), ()])
def test_weights_that_hold_every_layer_still_serve(site, kernels):
    def distances():
        network = Site(site.folder, encoder="tffiid").serving().recogniser.network
        return network.encoder.distances(make_walk(walk(0, 50))).tolist()

    site.train(settings=replace(QUICK, kernels=kernels))
    expected, path = distances(), site.folder / "tffiid.safetensors"
    with safetensors.safe_open(path, "numpy") as file:
        header = file.metadata() | {"format": "2"}
    arrays = {
        name: np.concatenate([first, first + 1]) if first.size else first.ravel()
        for name, first in safetensors.numpy.load_file(path).items()
    }
    safetensors.numpy.save_file(arrays, path, header)
    assert distances() == expected


def test_weights_are_private_need_no_pytorch_and_are_forgotten(site):
    site.train(settings=QUICK)
    assert not (site.folder / "tffiid.safetensors").stat().st_mode & 0o077
    code = "import sys, csiwatch as c; c.Site(sys.argv[1], encoder='tffiid').serving();"
    code += "sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, site.folder], check=True)
    for interrupted in ("tffiid.partial", "tffiid.safetensors.partial"):
        (site.folder / interrupted).touch()
    site.forget("Ben")
    assert [path.name for path in site.folder.iterdir()] == ["site.sqlite"]


def test_an_interrupt_keeps_the_best_weights_but_never_replaces_finished_ones(site):
    def interrupt(stage, *_):
        if stage == "training":
            raise KeyboardInterrupt

    for expected in ("interrupted", "balanced accuracy"):
        with pytest.raises(KeyboardInterrupt):
            site.train(settings=QUICK, progress=interrupt)
        assert expected in Site(site.folder, encoder="tffiid").serving().why
        site.train(settings=QUICK)


def test_somebody_forgotten_during_training_leaves_no_weights(site):
    def forget(stage, *_):
        if stage == "pre-training":
            site.forget("Ben")

    with pytest.raises(CsiwatchError, match="changed during training"):
        site.train(settings=QUICK, progress=forget)
    assert [path.name for path in site.folder.iterdir()] == ["site.sqlite"]


def test_one_resident_can_train(site):
    site.forget("Ben")
    assert "two residents" in site.train(settings=QUICK).comparison


def test_damaged_weights_are_named_and_can_be_replaced(site):
    (site.folder / "tffiid.safetensors").write_bytes(b"garbage")
    with pytest.raises(CsiwatchError, match="damaged"):
        site.judge(walk(0))
    site.train(settings=QUICK)
    assert site.judge(walk(0)).person == "Ada"


def test_training_names_the_missing_extra(site, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(CsiwatchError, match="'torch' extra"):
        site.train()
