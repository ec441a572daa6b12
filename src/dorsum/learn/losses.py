"""What the landmark network is trained to make small."""

import torch
from torch import Tensor
from torch.nn import functional

from dorsum.core.anatomy import TONGUE_POINTS
from dorsum.learn.network import CELL_PX, LANDMARKS, Prediction

# A point that slides along the tongue leaves the contour where it was, so sliding costs less
# than leaving the surface. The ends set the contour's length, so they may slide less.
SLIDE_COST = (0.6, *[0.25] * (TONGUE_POINTS - 2), 0.6, *[1.0] * (LANDMARKS - TONGUE_POINTS))
IMPORTANCE = (*[1.0] * TONGUE_POINTS, *[0.3] * (LANDMARKS - TONGUE_POINTS))


def landmark_loss(prediction: Prediction, truth: Tensor, scene: Tensor, cells: Tensor) -> Tensor:
    """The loss of a batch. `truth` is NaN for each point that should teach nothing."""
    weight = truth.isfinite().all(2) * truth.new_tensor(IMPORTANCE)
    weight = weight / weight.sum().clamp(min=1)
    tangent = _tangents(truth)
    truth = truth.nan_to_num()

    def miss(points: Tensor) -> Tensor:
        dx, dy = (points - truth).unbind(2)
        along = (dx * tangent[..., 0] + dy * tangent[..., 1]) * truth.new_tensor(SLIDE_COST)
        across = dy * tangent[..., 0] - dx * tangent[..., 1]
        return (along**2 + across**2 + 0.05).sqrt()

    final = miss(prediction.points)
    target = (-((truth[..., None] - cells) ** 2).sum(2) / (2 * (0.6 * CELL_PX) ** 2)).softmax(2)
    heat = -(target * prediction.heat.log_softmax(2)).sum(2)
    # The negative log likelihood of a Laplace distribution: least when the guess is the mean.
    error_guess = final.detach() * (-prediction.log_error).exp() + prediction.log_error
    per_point = final + 0.5 * miss(prediction.draft) + 0.5 * heat + 0.5 * error_guess
    scene_loss = functional.cross_entropy(prediction.scene, scene, label_smoothing=0.005)
    return (per_point * weight).sum() + scene_loss


def _tangents(points: Tensor) -> Tensor:
    """The unit direction of the tongue at each point; to the right where it has none."""
    steps = points[:, :TONGUE_POINTS].diff(dim=1).nan_to_num()
    steps = functional.normalize(steps, dim=2)
    spare = LANDMARKS - TONGUE_POINTS
    both = functional.pad(steps, (0, 0, 1, spare)) + functional.pad(steps, (0, 0, 0, spare + 1))
    return functional.normalize(both + torch.tensor([1e-4, 0], device=points.device), dim=2)
