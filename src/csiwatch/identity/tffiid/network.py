"""The TFF-IID network (sections 3.2 to 3.4), with the MCAT layer of Li and others, 2021."""

from itertools import pairwise
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from csiwatch.identity.tffiid.settings import Settings

FUSED = 64
_RANGES = 10
_COSINE_SCALE = 10.0


class GaussianRanges(nn.Module):
    """Tells each position softly which of a few learnt ranges it lies in."""

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.tokens = tokens
        self.centres = nn.Parameter((torch.arange(_RANGES) + 0.5) * tokens / _RANGES)
        self.log_widths = nn.Parameter(torch.full((_RANGES,), tokens / _RANGES / 2).log())
        self.embeddings = nn.Parameter(0.1 * torch.randn(_RANGES, width))

    def forward(self) -> Tensor:
        positions = torch.arange(self.tokens, device=self.centres.device)[:, None]
        offsets = (positions - self.centres) / self.log_widths.exp()
        return (-offsets.square() / 2 - self.log_widths).softmax(dim=1) @ self.embeddings


class MultiScale(nn.Module):
    """Convolutions of several sizes, blended at each position by learnt weights."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(width, width, size, padding=size // 2, bias=False),
                nn.BatchNorm1d(width),
                nn.Dropout(settings.dropout),
                nn.ReLU(),
            )
            for size in settings.kernels
        )
        self.scorer = feed_forward(width, settings.hidden, 1)

    def forward(self, x: Tensor) -> Tensor:
        scales = torch.stack([branch(x.mT).mT for branch in self.branches])
        weights: Tensor = self.scorer(scales).softmax(dim=0)
        return (weights * scales).sum(dim=0)


class Mcat(nn.Module):
    """Self-attention, then multi-scale convolution in place of a feed-forward network."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(settings.width, settings.heads, batch_first=True)
        self.dropout = nn.Dropout(settings.dropout)
        self.convolution = MultiScale(settings) if settings.kernels else None
        self.first_norm = nn.LayerNorm(settings.width)
        self.second_norm = nn.LayerNorm(settings.width)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first_norm(x + self.dropout(self.attention(x, x, x, need_weights=False)[0]))
        x = x + self.convolution(x) if self.convolution else x
        return cast(Tensor, self.second_norm(x))


def feed_forward(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


class Activations(NamedTuple):
    identity: Tensor
    """fI: a logit for each class."""
    fused: Tensor
    """fT"""
    autoencoder_loss: Tensor


class Network(nn.Module):
    """Takes standardised tokens, `[batch, token, feature]`."""

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        width, latent = settings.width, settings.latent
        self.embed = nn.Linear(features, width)
        self.ranges = GaussianRanges(settings.tokens, width)
        self.layers = nn.ModuleList(Mcat(settings) for _ in range(settings.layers))
        self.classify = nn.Linear(width, classes)
        self.encoder = feed_forward(width, width, 2 * latent, 2 * latent)
        self.decoder = feed_forward(latent, 2 * latent, width, width)
        self.weigh = nn.Linear(classes + latent, classes + latent)
        self.fuse = nn.Linear(classes + latent, FUSED)
        # These two serve only the losses.
        self.unmask = nn.Linear(width, features)
        self.directions = nn.Parameter(torch.randn(classes, FUSED))

    def encode(self, tokens: Tensor) -> Tensor:
        """Equation 3, before the mean over positions that gives fG."""
        x: Tensor = self.embed(tokens) + self.ranges()
        for layer in self.layers:
            x = layer(x)
        return x

    def reconstruct(self, gait: Tensor) -> tuple[Tensor, Tensor]:
        """fZ, and the loss of equations 5 to 7."""
        mean, log_variance = self.encoder(gait).chunk(2, dim=1)
        if not self.settings.reconstruction:
            return torch.zeros_like(mean), gait.new_zeros(())
        noise = torch.randn_like(mean) * (log_variance / 2).exp() if self.training else 0
        # The target is fixed, or the encoder would make every walk alike to ease the task.
        error = (self.decoder(mean + noise) - gait.detach()).square().sum(dim=1).mean()
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return mean, (error + self.settings.beta * divergence) / gait.shape[1]

    def forward(self, tokens: Tensor) -> Activations:
        gait = self.encode(tokens).mean(dim=1)
        identity = self.classify(gait)
        latent, loss = self.reconstruct(gait)
        joined = torch.cat([identity, latent], dim=1)
        return Activations(identity, self.fuse(self.weigh(joined).sigmoid() * joined), loss)

    def naming_loss(self, features: Activations, labels: Tensor) -> Tensor:
        """Equation 4, and the same on cosines of fT, which would otherwise never be trained."""
        cosines = functional.normalize(features.fused) @ functional.normalize(self.directions).T
        on_fused = functional.cross_entropy(_COSINE_SCALE * cosines, labels)
        return functional.cross_entropy(features.identity, labels) + on_fused

    def masked_loss(self, tokens: Tensor, hidden: Tensor) -> Tensor:
        """The self-supervised task: fill in the `hidden` tokens, and reconstruct fG."""
        encoded = self.encode(tokens * ~hidden[..., None])
        filled = functional.mse_loss(self.unmask(encoded[hidden]), tokens[hidden])
        return filled + self.reconstruct(encoded.mean(dim=1))[1]
