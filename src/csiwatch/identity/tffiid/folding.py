"""From the PyTorch network to the arrays that inference needs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from csiwatch.arrays import Floats
from csiwatch.identity.tffiid.inference import Dense, FoldedNetwork
from csiwatch.identity.tffiid.network import Network


@torch.no_grad()
def fold(network: Network, centre: Tensor, scale: Tensor) -> FoldedNetwork:
    """The same function of raw tokens as `network` is of `(tokens - centre) / scale`."""
    settings = network.settings
    layers: list[Any] = list(network.layers)
    blocks = [layer.convolution for layer in layers if layer.convolution]
    norms = [(layer.first_norm, layer.second_norm) for layer in layers]
    embed = network.embed.weight / scale
    positions = network.embed.bias - embed @ centre + network.ranges()
    # Only the mean of the code is used, and none of it without the autoencoder.
    code: Any = network.encoder[4]
    used = float(settings.reconstruction)
    return FoldedNetwork(
        settings=settings,
        embed=_dense([(embed, positions)]),
        attend=_dense(_scaled_queries(layer.attention) for layer in layers),
        mix_heads=_linear(*(layer.attention.out_proj for layer in layers)),
        convolve=_dense(map(_convolutions, blocks)),
        score_hidden=_linear(*(block.scorer[0] for block in blocks)),
        score=_array(block.scorer[2].weight[0] for block in blocks),
        norms=_array(torch.stack([_affine(norm) for norm in pair]) for pair in norms),
        classify=_linear(network.classify),
        encode_first=_linear(network.encoder[0]),
        encode_second=_linear(network.encoder[2]),
        encode_third=_dense([(used * code.weight.chunk(2)[0], used * code.bias.chunk(2)[0])]),
        weigh=_linear(network.weigh),
        fuse=_linear(network.fuse),
    )


def _scaled_queries(attention: Any) -> tuple[Tensor, Tensor]:
    factors = torch.ones_like(attention.in_proj_bias)
    factors[: attention.embed_dim] = attention.head_dim**-0.5
    return attention.in_proj_weight * factors[:, None], attention.in_proj_bias * factors


def _convolutions(block: Any) -> tuple[Tensor, Tensor]:
    weights, biases = [], []
    for convolution, norm, *_ in block.branches:
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weights.append(convolution.weight.mT.flatten(1) * gain[:, None])
        biases.append(norm.bias - norm.running_mean * gain)
    return torch.cat(weights, dim=1), torch.stack(biases)


def _affine(norm: Any) -> Tensor:
    return torch.stack([norm.weight, norm.bias])


def _linear(*layers: Any) -> Dense:
    return _dense((layer.weight, layer.bias) for layer in layers)


def _dense(layers: Iterable[tuple[Tensor, Tensor]]) -> Dense:
    pairs = list(layers)
    return Dense(_array(weight.T for weight, _ in pairs), _array(bias for _, bias in pairs))


def _array(tensors: Iterable[Tensor]) -> Floats:
    return np.array([tensor.detach().cpu().numpy() for tensor in tensors], np.float32, order="C")
