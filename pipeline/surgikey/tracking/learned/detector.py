"""The network's answers as votes."""

import numpy as np
from scipy.special import expit

from surgikey.models.coarse import Network
from surgikey.models.crops import whole_strides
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
        step = around.heading / TOOL_PX
        behind = -((around.points - around.anchor) / step).real.min()
        width = min(whole_strides(max(behind + MARGIN_PX, CROP / 2) + CROP / 2, MULTIPLE), LONGEST_PX)
        corner = around.anchor - step * complex(width - (CROP + 1) / 2, (CROP - 1) / 2)
        return self._votes(frame, corner, step, (width, CROP), mirrors=(False, True))

    def everywhere(self, frame: Pyramid, thorough: bool) -> Votes:
        def zoomed(zoom: float) -> Votes:
            step = self._size_share * frame.span / TOOL_PX / zoom
            width, height = (whole_strides(side / step, MULTIPLE) for side in frame.size)
            return self._votes(frame, 0, step, (width, height))

        return Votes.joined(map(zoomed, THOROUGH_ZOOMS if thorough else ZOOMS))

    def _votes(
        self,
        frame: Pyramid,
        corner: complex,
        step: complex,
        size: tuple[int, int],
        mirrors: tuple[bool, ...] = (False,),
    ) -> Votes:
        picture = normalised(frame.cut(corner, step, step * 1j, size))
        answers = self._network(np.stack([picture[::-1] if mirror else picture for mirror in mirrors]))[0]
        votes = Votes.joined(self._read(each, size, mirror) for each, mirror in zip(answers, mirrors, strict=True))
        headings = step * votes.headings
        sizes = abs(headings).clip(*np.multiply(SIZES, self._size_share * frame.span))
        return Votes(votes.scores, corner + step * votes.points, abs(step) * votes.sigmas, sizes * np.sign(headings))

    def _read(self, answers: np.ndarray, size: tuple[int, int], mirrored: bool) -> Votes:
        """In the pixels of the picture before it was mirrored."""
        each = answers[:, :-3].reshape(len(answers), -1, PER_POINT)
        each = each[:, list(self._layout.mirrored)] if mirrored else each
        scores = expit((each[..., 0] - EVEN_LOGIT) / SOFTENING)
        heard = np.flatnonzero(scores.max(axis=1) > FAINT)
        each, (cosines, sines, log_sizes) = each[heard], answers[heard, -3:].T
        points = cell_centres(*size)[heard, None] + CELL * (each[..., 1] + 1j * each[..., 2])
        headings = TOOL_PX * np.exp(log_sizes + 1j * np.arctan2(sines, cosines) * (self._layout.rear is not None))
        if mirrored:
            points, headings = points.conj() + (size[1] - 1) * 1j, headings.conj()
        return Votes(scores[heard], points, CELL * np.exp(each[..., 3].clip(*LOG_SIGMAS)), headings)
