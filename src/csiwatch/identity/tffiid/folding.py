"""From the PyTorch network to the arrays that inference needs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from csiwatch.arrays import Floats
from csiwatch.identity.tffiid.inference import Dense, FoldedNetwork
from csiwatch.identity.tffiid.network import Network


@torch.no_grad()
def fold(network: Network, centre: Tensor, scale: Tensor) -> FoldedNetwork:
    """The same function of raw tokens as the first layer is of `(tokens - centre) / scale`."""
    layer: Any = network.layers[0]
    block, unused = layer.convolution, torch.empty(0)
    embed = network.embed.weight / scale
    return FoldedNetwork(
        settings=network.settings,
        embed=_dense(embed, network.embed.bias - embed @ centre + network.ranges()),
        attend=_dense(*_scaled_queries(layer.attention)),
        mix_heads=_dense(*layer.attention.out_proj.parameters()),
        convolve=_dense(*_convolutions(block) if block else (unused, unused)),
        score_hidden=_dense(*block.scorer[0].parameters() if block else (unused, unused)),
        score=_array(block.scorer[2].weight[0] if block else unused),
        norms=_array(torch.stack([_affine(layer.first_norm), _affine(layer.second_norm)])),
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


def _dense(weight: Tensor, bias: Tensor) -> Dense:
    return Dense(_array(weight.t()), _array(bias))


def _array(tensor: Tensor) -> Floats:
    return np.array(tensor.detach().cpu().numpy(), np.float32, order="C")
