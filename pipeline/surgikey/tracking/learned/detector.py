"""The network's answers as votes."""

import math

import numpy as np
from scipy.special import expit

from surgikey.models.coarse import Network
from surgikey.models.spotting import CELL, CROP, LOG_SIGMAS, MULTIPLE, PER_POINT, TOOL_PX, cell_centres, normalised
from surgikey.tracking.layout import Layout
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.tool import Tool, Votes

ZOOMS = (1, 0.5)
THOROUGH_ZOOMS = (1.7, 1, 0.55, 0.3)
SIZES = (0.4, 5)
"""The least and the most that a tool is taken to be, over the size of those labelled."""
MARGIN_PX = 24
LONGEST_PX = 256
EVEN_LOGIT, SOFTENING = 2.0, 1.5
"""Most training crops show a tool and most windows of a video do not, so the network's own odds are too high."""
FAINT = 0.03


class Learned:
    start, keep, agreeing, looks = 0.55, 0.2, 0.5, 2

    def __init__(self, network: Network, layout: Layout, size_share: float) -> None:
        self._network, self._layout, self._size_share = network, layout, size_share

    def window(self, frame: Pyramid, around: Tool) -> Votes:
        """The tool is shown along x at the usual size, as it is and mirrored."""
        step, usual_px = around.heading / TOOL_PX, self._size_share * frame.span
        behind = -((around.points - around.anchor) / step).real.min()
        width = min(_whole(max(behind + MARGIN_PX, CROP / 2) + CROP / 2), LONGEST_PX)
        corner = around.anchor - step * complex(width - (CROP + 1) / 2, (CROP - 1) / 2)
        picture = normalised(frame.cut(corner, step, step * 1j, (width, CROP)))
        plain, mirrored = self._network(np.stack([picture, picture[::-1]]))[0]
        other_corner = corner + step * (CROP - 1) * 1j
        return Votes.joined(
            [
                self._votes(plain, (width, CROP), corner, step, usual_px),
                self._votes(mirrored, (width, CROP), other_corner, step, usual_px, mirrored=True),
            ]
        )

    def everywhere(self, frame: Pyramid, thorough: bool) -> Votes:
        usual_px = self._size_share * frame.span

        def zoomed(zoom: float) -> Votes:
            step = usual_px / TOOL_PX / zoom
            size = _whole(frame.size[0] / step), _whole(frame.size[1] / step)
            return self._votes(
                self._network(normalised(frame.cut(0, step, step * 1j, size))[None])[0][0], size, 0, step, usual_px
            )

        return Votes.joined([zoomed(zoom) for zoom in (THOROUGH_ZOOMS if thorough else ZOOMS)])

    def _votes(
        self,
        answers: np.ndarray,
        size: tuple[int, int],
        corner: complex,
        step: complex,
        usual_px: float,
        mirrored: bool = False,
    ) -> Votes:
        each = answers[:, :-3].reshape(len(answers), -1, PER_POINT)
        scores = expit((each[..., 0] - EVEN_LOGIT) / SOFTENING)
        heard = np.flatnonzero(scores.max(axis=1) > FAINT)
        each, scores, (cosines, sines, sizes) = each[heard], scores[heard], answers[heard, -3:].T
        points = cell_centres(*size)[heard, None] + CELL * (each[..., 1] + 1j * each[..., 2])
        angles = np.arctan2(sines, cosines) * (self._layout.rear is not None)
        sizes = (TOOL_PX * np.exp(sizes)).clip(*np.multiply(SIZES, usual_px / abs(step)))
        headings, sigmas = sizes * np.exp(1j * angles), abs(step) * CELL * np.exp(each[..., 3].clip(*LOG_SIGMAS))
        if mirrored:
            order = list(self._layout.mirrored)
            scores, points, sigmas, headings = (
                scores[:, order],
                points[:, order].conj(),
                sigmas[:, order],
                headings.conj(),
            )
        return Votes(scores, corner + step * points, sigmas, step * headings)


def _whole(side: float) -> int:
    return MULTIPLE * math.ceil(side / MULTIPLE)
