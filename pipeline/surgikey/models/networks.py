"""The small networks: two of refinement, and the video tracker's. Each gives a sigma with every answer."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from surgikey.models.crops import STRIP_SIZE
from surgikey.models.spotting import PER_POINT

MAP_STRIDE = 8
LEAST_CONTRAST = 8.0
"""In grey levels: keeps the noise of a blank patch from being stretched."""
OTHER_CLASSES = 2
"""After the sides come the verdicts 'end for end' and 'not the instrument'."""


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_layer(width, width), _layer(width, width))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layers(maps)


class Refiner(nn.Module):
    """Finds landmarks in a straightened crop, once for each side from which the instrument may be seen.

    One answer for all sides would have to jump between look-alike views, and be wrong near the jump.
    """

    layout: Tensor
    spread: Tensor
    cells: Tensor

    def __init__(self, width: int, height: int, layout: Tensor, spread: Tensor) -> None:
        """`layout` and `spread` (sides, landmarks, 2) say where the landmarks usually are in a crop."""
        super().__init__()
        sides, landmarks, _ = layout.shape
        self.register_buffer("layout", layout)
        self.register_buffer("spread", spread)
        x, y = (torch.arange(0, side, MAP_STRIDE) + (MAP_STRIDE - 1) / 2 for side in (width, height))
        self.register_buffer("cells", torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).view(-1, 2))
        self.stem = nn.Conv2d(3, 32, 4, 4, bias=False)
        self.fine = nn.Sequential(nn.ReLU(inplace=True), _layer(32, 48, stride=2), _layer(48, 48))
        self.middle = nn.Sequential(_layer(48, 64, stride=2), _Residual(64))
        self.coarse = nn.Sequential(_layer(64, 96, stride=2), _Residual(96))
        self.places = nn.Parameter(torch.zeros(96 * (height // 32) * (width // 32)))
        self.whole = nn.Sequential(nn.Linear(3 * 96 + 2 * 64, 96), nn.LayerNorm(96), nn.ReLU())
        self.after_whole = _layer(96, 96)
        self.to_middle, self.middle_again = _layer(96, 64, 1), _layer(64, 64)
        self.to_fine, self.fine_again = _layer(64, 48, 1), _layer(48, 48)
        self.verdict = nn.Linear(96, sides + OTHER_CLASSES)
        self.detectors = nn.Parameter(0.02 * torch.randn(sides, landmarks, 48))
        # From the features under a landmark: its offset from the map's peak, and the log of its two sigmas.
        self.readers = nn.Parameter(torch.zeros(sides, landmarks, 4, 48))

    def forward(self, crops: Tensor, side: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """Crops (n, height, width, 3) give verdict logits, and pixels and sigmas (n, sides, landmarks, 2).

        With `side` (n,), only that side is worked out for each crop.
        """
        sample = crops[:, ::4, ::4].float()
        level = sample.mean((1, 2, 3), keepdim=True)
        contrast = (sample - level).abs().mean((1, 2, 3), keepdim=True) + LEAST_CONTRAST
        fine = self.fine(self.stem(((crops.float() - level) / contrast).permute(0, 3, 1, 2)))
        middle = self.middle(fine)
        coarse = self.coarse[0](middle)
        places = self.places.view(1, *coarse.shape[2:], -1).permute(0, 3, 1, 2)
        coarse = self.coarse[1](coarse + places.to(coarse.dtype))
        # Each half on its own, since the ends of a shaft may differ in nothing but which is where.
        halves = [half.amax((2, 3)) for maps in (middle, coarse) for half in maps.chunk(2, 3)]
        whole = self.whole(torch.cat([coarse.mean((2, 3)), *halves], 1))
        coarse = self.after_whole(coarse + whole[..., None, None])
        middle = self.middle_again(middle + functional.interpolate(self.to_middle(coarse), scale_factor=2.0))
        fine = self.fine_again(fine + functional.interpolate(self.to_fine(middle), scale_factor=2.0))
        with torch.autocast(crops.device.type, enabled=False):
            return self.verdict(whole.float()), *self._read(fine.float().permute(0, 2, 3, 1).flatten(1, 2), side)

    def _read(self, features: Tensor, side: Tensor | None) -> tuple[Tensor, Tensor]:
        every = self.layout, self.spread, self.detectors, self.readers
        layout, spread, detectors, readers = (
            each.flatten(0, 1)[None] if side is None else each[side] for each in every
        )
        # A Gaussian about the usual place, its square multiplied out.
        usual = torch.cat([layout, torch.full_like(layout, -0.5)], 2) / spread.repeat(1, 1, 2) ** 2
        prior = usual @ torch.cat([self.cells, self.cells**2], 1).T
        weights = (detectors @ features.transpose(1, 2) + prior).softmax(2)
        readings = (readers * (weights @ features)[:, :, None]).sum(3)
        peaks = weights @ self.cells
        blur = (weights @ self.cells**2 - peaks**2).clamp(min=0).detach()
        sigmas = 0.1 * (blur + MAP_STRIDE**2).sqrt() * readings[..., 2:].clamp(-3, 4).exp()
        shape = features.shape[0], -1, self.layout.shape[1], 2
        return (peaks + readings[..., :2]).view(shape), sigmas.view(shape)


class EdgeFinder(nn.Module):
    """Finds the outline in strips that cross it from the instrument, on the left, to the background."""

    places: Tensor

    def __init__(self) -> None:
        super().__init__()
        across, along = STRIP_SIZE
        widths = (3 * along, 32, 32, 32, 32)
        pairs = pairwise(widths)
        self.layers = nn.Sequential(*(each for pair in pairs for each in (nn.Conv2d(*pair, (1, 5)), nn.ReLU(True))))
        self.reader = nn.Linear(widths[-1], 3)
        count = across - 4 * (len(widths) - 1)
        self.register_buffer("places", torch.arange(count) - (count - 1) / 2)

    def forward(self, strips: Tensor) -> tuple[Tensor, Tensor]:
        """Strips (n, along, across, 3) give the outline's offsets to the right (n,) and their sigmas."""
        rows = strips.transpose(1, 2).flatten(2).float()
        rows = rows - rows.mean((1, 2), keepdim=True)
        rows = rows / (rows.abs().mean((1, 2), keepdim=True) + LEAST_CONTRAST)
        # The strips are the rows of one image, which is quicker than a batch of tiny ones.
        features = self.layers(rows[None].permute(0, 3, 1, 2))[0].permute(1, 2, 0)
        with torch.autocast(strips.device.type, enabled=False):
            logits, nudges, log_sigmas = self.reader(features.float()).unbind(2)
            weights = (logits - 0.05 * self.places**2).softmax(1)
            offsets = (weights * (self.places + nudges)).sum(1)
            blur = (weights * (self.places - offsets[:, None]) ** 2).sum(1).detach()
            return offsets, 0.3 * (blur + 1).sqrt() * (weights.detach() * log_sigmas).sum(1).clamp(-2.5, 3).exp()


class Spotter(nn.Module):
    """Each cell of a picture of any size says whether a tool is near, and where its points are."""

    def __init__(self, points: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(3, 16, 4, 2, 1), nn.ReLU(inplace=True), _layer(16, 32, stride=2), _layer(32, 32)
        )
        self.middle = nn.Sequential(_layer(32, 48, stride=2), _Residual(48))
        self.coarse = nn.Sequential(_layer(48, 64, stride=2), _Residual(64), _Residual(64), _layer(64, 48, 1))
        self.middle_again = _layer(48, 64)
        self.reader = nn.Linear(64, PER_POINT * points + 3)
        with torch.no_grad():
            self.reader.weight *= 0.1
            self.reader.bias.zero_()[: PER_POINT * points : PER_POINT] = -3

    def forward(self, pictures: Tensor) -> Tensor:
        """Normalised pictures (n, height, width, 3) give (n, cells, answers), as `spotting` describes."""
        middle = self.middle(self.fine(pictures.permute(0, 3, 1, 2)))
        middle = self.middle_again(middle + functional.interpolate(self.coarse(middle), scale_factor=2.0))
        with torch.autocast(pictures.device.type, enabled=False):
            return self.reader(middle.float().permute(0, 2, 3, 1).flatten(1, 2))
