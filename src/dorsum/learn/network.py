"""The landmark network: a short ResNet, heat maps, and a head that settles the shape as a whole."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dorsum.core.anatomy import TONGUE_LANDMARKS
from dorsum.learn.recipe import NetworkRecipe

CELL_PX = 8
"""The side of one heat-map cell, in input pixels."""
LANDMARKS = len(TONGUE_LANDMARKS)


class Prediction(NamedTuple):
    points: Tensor
    """(picture, landmark, xy) in input pixels."""
    log_error: Tensor
    """(picture, landmark): the log of the error expected at each point, in input pixels."""
    scene: Tensor
    """(picture, 3): logits for `dorsum.models.landmarks.Scene`."""
    draft: Tensor
    """The points from the heat maps alone."""
    heat: Tensor
    """(picture, landmark, cell): logits."""


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class ResidualBlock(nn.Module):
    """ResNet's basic block (He et al. 2016)."""

    def __init__(self, inputs: int, outputs: int, skip_rate: float) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = convolution(inputs, outputs, stride=stride)
        self.second = convolution(outputs, outputs)
        self.shortcut = convolution(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()
        self.skip_rate = skip_rate if stride == 1 else 0.0

    def forward(self, x: Tensor) -> Tensor:
        change = self.second(self.first(x).relu_())
        if self.training and self.skip_rate:
            change = change * functional.dropout(x.new_ones(len(x), 1, 1, 1), self.skip_rate)
        return (change + self.shortcut(x)).relu_()


class LandmarkNetwork(nn.Module):
    """Finds the landmarks in (picture, 1, row, column) grey levels of any brightness."""

    cells: Tensor

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__()
        # Folding 2×2 pixels into channels makes the 8-bit first layer four times as fast.
        self.stem = convolution(4, 64)
        self.stages = nn.ModuleList(
            nn.Sequential(
                *(
                    ResidualBlock(inputs if i == 0 else outputs, outputs, recipe.skip_rate)
                    for i in range(count)
                )
            )
            for inputs, outputs, count in zip(
                (64, 64, 128), (64, 128, 256), recipe.blocks, strict=True
            )
        )
        self.from_fine = convolution(128, 64, 1)
        self.from_coarse = convolution(256, 64, 1)
        self.merge = convolution(64, 64)
        self.head_maps = nn.Conv2d(64, 3 * LANDMARKS, 1)
        self.head_scene = nn.Linear(256, 3)
        self.head_token = nn.Linear(64, 13)
        self.head_shape = nn.Sequential(
            nn.Linear(16 * LANDMARKS, 256),
            nn.ReLU(),
            nn.Linear(256, 256),
            nn.ReLU(),
            last := nn.Linear(256, 3 * LANDMARKS),
        )
        for layer in (self.head_maps, last):
            nn.init.normal_(layer.weight, std=0.001)
        rows, columns = torch.meshgrid(
            torch.arange(recipe.height_px // CELL_PX),
            torch.arange(recipe.width_px // CELL_PX),
            indexing="ij",
        )
        cells = (torch.stack([columns, rows]).flatten(1) + 0.5) * CELL_PX - 0.5
        self.register_buffer("cells", cells, persistent=False)

    def forward(self, pictures: Tensor) -> Prediction:
        x = pictures - pictures.mean((2, 3), keepdim=True)
        x = x / ((x * x).mean((2, 3), keepdim=True) + 1).sqrt()
        x = functional.pixel_unshuffle(x, 2).contiguous(memory_format=torch.channels_last)
        x = functional.max_pool2d(self.stem(x).relu_(), 3, 2, 1)
        fine = self.stages[1](self.stages[0](x))
        coarse = self.stages[2](fine)
        context = functional.interpolate(self.from_coarse(coarse), scale_factor=2.0)
        features = self.merge((self.from_fine(fine) + context).relu_()).relu_()
        with torch.autocast(pictures.device.type, enabled=False):
            return self._decode(features.float(), coarse.float().mean((2, 3)))

    def _decode(self, features: Tensor, summary: Tensor) -> Prediction:
        maps = self.head_maps(features).flatten(2)
        heat = maps[:, :LANDMARKS]
        weights = heat.softmax(2)
        # Each cell votes for a position, so that points are far finer than the cells.
        votes = [maps[:, i * LANDMARKS : (i + 1) * LANDMARKS] for i in (1, 2)]
        offset = torch.stack([(weights * vote).sum(2) for vote in votes], 2)
        draft = weights @ self.cells.T + CELL_PX * offset

        # Every point then sees the others' places, looks and certainty, and moves to suit them.
        looks = self.head_token(weights @ features.flatten(2).transpose(1, 2))
        places = (draft - draft.mean(1, keepdim=True)).detach() / 16
        certainty = (weights * weights).sum(2, keepdim=True).detach() * 8
        change = self.head_shape(torch.cat([looks, places, certainty], 2).flatten(1))
        change = change.reshape(-1, LANDMARKS, 3)
        points = draft + 4 * change[..., :2]
        return Prediction(points, change[..., 2], self.head_scene(summary), draft, heat)

    def start_from_resnet(self, resnet: dict[str, Tensor]) -> None:
        """Copy the layers that this network shares with a ResNet-18 in torchvision's naming."""

        def copy(target: nn.Module, weight: Tensor, norm: str) -> None:
            names = ("weight", "bias", "running_mean", "running_var")
            state = {f"1.{name}": resnet[f"{norm}.{name}"] for name in names}
            target.load_state_dict({"0.weight": weight, **state})

        grey = resnet["conv1.weight"].sum(1, keepdim=True)[..., 1:, 1:]
        copy(self.stem, functional.pixel_unshuffle(grey, 2), "bn1")
        for s, stage in enumerate(self.stages, start=1):
            for b, block in enumerate(stage.children()):
                assert isinstance(block, ResidualBlock)
                name = f"layer{s}.{b}"
                copy(block.first, resnet[f"{name}.conv1.weight"], f"{name}.bn1")
                copy(block.second, resnet[f"{name}.conv2.weight"], f"{name}.bn2")
                if (shortcut := f"{name}.downsample.0.weight") in resnet:
                    copy(block.shortcut, resnet[shortcut], f"{name}.downsample.1")
