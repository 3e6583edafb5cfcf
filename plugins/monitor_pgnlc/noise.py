"""Telling wrong labels from right ones, and what to learn instead (equations 2 to 8, 13 to 16)."""

import torch
from sklearn.mixture import GaussianMixture
from torch import Tensor

TINY = 1e-7


def losses(probabilities: Tensor, labels: Tensor) -> Tensor:
    return -(probabilities.gather(1, labels[:, None])[:, 0] + TINY).log()


def chance_clean(loss: Tensor, seed: int) -> Tensor:
    """ω: how likely each loss is to come from the lower of two Gaussians."""
    if loss.max() - loss.min() < TINY:
        return torch.ones_like(loss)
    scaled = ((loss - loss.min()) / (loss.max() - loss.min())).cpu().double().numpy()[:, None]
    mixture = GaussianMixture(2, reg_covar=5e-4, random_state=seed).fit(scaled)
    # The wider Gaussian would claim both tails, but the lowest losses are surely not noise.
    within = scaled.clip(mixture.means_.min(), mixture.means_.max())
    return torch.from_numpy(mixture.predict_proba(within)[:, mixture.means_.argmin()]).to(loss)


def rate(probabilities: Tensor, labels: Tensor) -> float:
    """The share of wrong labels: how often held-out ones dispute the network's surest calls.

    The mixture finds two groups even when every label is right, and then correction does harm.
    """
    sureness, called = probabilities.max(1)
    surest = sureness >= sureness.median()
    return float((called != labels)[surest].float().mean())


def sharpen(probabilities: Tensor, temperature: float) -> Tensor:
    return ((probabilities + TINY).log() / temperature).softmax(1)


def total_loss(
    probabilities: Tensor, targets: Tensor, noisy: Tensor, weights: Tensor, alpha: float
) -> Tensor:
    """L_o + alpha L_p. `weights` are by class."""
    logs = (probabilities + TINY).log()
    loss = -(weights * targets * logs).sum(1).mean()
    return loss - alpha * logs[noisy].amax(1).mean() if noisy.any() else loss
