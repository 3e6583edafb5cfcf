"""Detects wrong labels and computes their replacements (the paper's equations 2-8 and 13-16)."""

import torch
from sklearn.mixture import GaussianMixture
from torch import Tensor

EPSILON = 1e-7


def losses(probabilities: Tensor, labels: Tensor) -> Tensor:
    return -(probabilities.gather(1, labels[:, None])[:, 0] + EPSILON).log()


def chance_clean(loss: Tensor, seed: int) -> Tensor:
    """Return ω, the probability that each loss comes from the lower of two Gaussians."""
    if loss.max() - loss.min() < EPSILON:
        return torch.ones_like(loss)
    scaled = ((loss - loss.min()) / (loss.max() - loss.min())).cpu().double().numpy()[:, None]
    mixture = GaussianMixture(2, reg_covar=5e-4, random_state=seed).fit(scaled)
    # Clip the losses, or the wider Gaussian would claim both tails, including the lowest losses.
    clipped = scaled.clip(mixture.means_.min(), mixture.means_.max())
    return torch.from_numpy(mixture.predict_proba(clipped)[:, mixture.means_.argmin()]).to(loss)


def rate(probabilities: Tensor, labels: Tensor) -> float:
    """Estimate the noise rate: how often held-out labels contradict confident predictions.

    The mixture finds two groups even when every label is right, and correction then does harm.
    """
    confidence, predicted = probabilities.max(1)
    confident = confidence >= confidence.median()
    return float((predicted != labels)[confident].float().mean())


def sharpen(probabilities: Tensor, temperature: float) -> Tensor:
    return ((probabilities + EPSILON).log() / temperature).softmax(1)


def total_loss(
    probabilities: Tensor, targets: Tensor, noisy: Tensor, weights: Tensor, alpha: float
) -> Tensor:
    """Return the paper's loss, L_o + alpha * L_p. `weights` has one weight per class."""
    logs = (probabilities + EPSILON).log()
    loss = -(weights * targets * logs).sum(1).mean()
    return loss - alpha * logs[noisy].amax(1).mean() if noisy.any() else loss
