"""TFF-IID's settings. The network's defaults are those of the paper's section 4.1."""

from dataclasses import dataclass

from csiwatch.errors import InputError


@dataclass(frozen=True)
class Settings:
    window_s: float = 8.0
    rate: float = 20.0
    """Samples a second before pooling. The paper's 1000 makes 2,000 tokens, and needs a GPU."""
    pooling: int = 4
    layers: int = 5
    width: int = 90
    heads: int = 9
    kernels: tuple[int, ...] = (1, 3, 5)
    hidden: int = 360
    dropout: float = 0.1
    latent: int = 32
    reconstruction: bool = True
    beta: float = 0.5
    pretraining_epochs: int = 2
    epochs: int = 20
    patience: int = 3
    """Training stops after this many epochs without a better held-out loss."""
    steps: int = 15
    """Batches in an epoch."""
    batch: int = 16
    seed: int = 0

    def __post_init__(self) -> None:
        if not (self.rate <= 1000 and 2 <= self.window_s * self.rate / self.pooling <= 4000):
            raise InputError("the rate is at most 1000, and a window holds 2 to 4,000 tokens")
        if self.epochs < 1 or not 0 <= self.seed < 2**32:
            raise InputError("training needs at least one epoch, and a seed from 0 to 2**32 - 1")

    @property
    def tokens(self) -> int:
        return round(self.window_s * self.rate / self.pooling)
