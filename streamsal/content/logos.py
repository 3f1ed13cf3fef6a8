"""The channel's logos, learnt as the edges in a corner that outlast changes of picture.

A translucent logo has no fixed colour, but the direction of each of its edges is fixed. Counting
only changes of picture keeps a fixed camera's background from passing for one.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.content.pictures import LAYOUT_HEIGHT, LAYOUT_WIDTH
from streamsal.stream.block import GREY_HEIGHT, GREY_WIDTH, Glimpse

# A corner reaches past the safe area of a pillarboxed or letterboxed picture.
_CORNER_WIDTH, _CORNER_HEIGHT = 104, 48
_DIRECTIONS = 4  # Brighter to the right, left, below and above: `d ^ 1` is the opposite of `d`.
_SHAPE = (_DIRECTIONS, 2 * _CORNER_HEIGHT, 2 * _CORNER_WIDTH)
_EDGE = 7  # Grey levels across two pixels: above coding noise, below a faint logo.

# The picture has changed when this share of its lit cells moved, and it is not just the light.
_MOVED_LEVELS, _MOVED_SHARE, _MOST_CORRELATION = 6, 0.6, 0.75
_BLACK = 22  # Luma.
# A light logo shows on any ground below the first luma, and on none above the second.
_BRIGHT, _WHITE = 170, 205
_MEMORY = 90.0  # Seconds over which edges are counted,
_LONGEST_SHOT = 8.0  # of which one change stands for at most this many.
_LEAST_CHANGES, _CHANGES_APART = 6, 3  # Before the first search for logos, and between searches.
_SURVIVAL = 0.5  # The share of changes that a logo's edge outlasts.
_LINE = 31  # Pixels. A longer straight edge is a border or a ticker's band.
_CLUSTER, _LEAST_NEIGHBOURS = (11, 7), 14  # Chance edges are scattered; a logo's are close.
_LEAST_EDGES, _MOST_EDGES = 30, 2500
_LEAST_DIRECTION = 0.06  # A closed shape has a share of its edges in every direction.
_OVERLAP = 0.4  # Two sets of edges that share this much are one logo.
_ABSENT, _PRESENT = 0.12, 0.4  # Shares of a logo's edges, beyond those that chance gives.
# An overlay is the channel's once it has outlasted a run of trailers and this many changes.
_TRUSTED_SECONDS, _TRUSTED_CHANGES = 100.0, 10
_MOST_LOGOS = 8


def corner_edges(grey: np.ndarray) -> bytes:
    """One bit for each direction of edge at each pixel of the four corners."""
    rows = np.concatenate([grey[:_CORNER_HEIGHT], grey[-_CORNER_HEIGHT:]])
    corners = np.concatenate([rows[:, :_CORNER_WIDTH], rows[:, -_CORNER_WIDTH:]], axis=1)
    edges = np.empty(_SHAPE, bool)
    for axis in (0, 1):
        slope = cv2.Sobel(corners, cv2.CV_16S, 1 - axis, axis, ksize=1)
        np.greater_equal(slope, _EDGE, out=edges[2 * axis])
        np.less_equal(slope, -_EDGE, out=edges[2 * axis + 1])
    return np.packbits(edges).tobytes()


@dataclass(eq=False)
class _Logo:
    edges: np.ndarray  # Indices into the flat array of all edges,
    opposites: np.ndarray  # and of the edges that run the other way.
    cells: np.ndarray  # Of the layout that it lies on.
    last_seen: float
    seconds: float = 0.0
    changes: int = 0
    brightest: float = _BRIGHT  # The ground on which it is known to show.

    @property
    def trusted(self) -> bool:
        return self.seconds >= _TRUSTED_SECONDS and self.changes >= _TRUSTED_CHANGES

    def presence(self, edges: np.ndarray, layout: np.ndarray) -> float:
        """From -1 for absent to 1 for present; 0 where the picture would hide it."""
        chance = np.count_nonzero(edges[self.opposites]) / len(self.edges)
        share = np.count_nonzero(edges[self.edges]) / len(self.edges) - chance
        presence = min(max(2 * (share - _ABSENT) / (_PRESENT - _ABSENT) - 1, -1), 1)
        if presence >= 0:
            return presence
        # Texture hides a faint logo as white does.
        return presence * (1 - chance) * float((layout[self.cells] < self.brightest).mean())


class Logos:
    def __init__(self) -> None:
        self._logos: list[_Logo] = []
        self._expected: list[_Logo] = []  # The trusted ones that were there when any last was.
        self._survivals = np.zeros((_SHAPE[0] * _SHAPE[1], _SHAPE[2]), np.float32)
        self._weight = 0.0
        self._changes = 0
        self._anchor: tuple[float, np.ndarray, np.ndarray] | None = None  # Since the last change.

    @property
    def known(self) -> bool:
        return any(logo.trusted for logo in self._logos)

    def look(self, glimpse: Glimpse, *, learn: bool) -> float:
        """Whether any trusted logo is there, from -1 to 1; 0 where nothing can be said."""
        edges = np.unpackbits(np.frombuffer(glimpse.edges, np.uint8))
        layout = np.frombuffer(glimpse.layout, np.uint8)
        presences = {logo: logo.presence(edges, layout) for logo in self._logos}
        best = self._combine({logo: value for logo, value in presences.items() if logo.trusted})
        if np.count_nonzero(layout > _BLACK) < layout.size // 50:
            return max(best, 0.0)
        if learn:
            changed = self._count(glimpse.time, edges, layout)
            for logo, presence in presences.items():
                if presence > 0:
                    logo.last_seen = glimpse.time
                    logo.seconds += 1
                    logo.changes += changed
                    ground = float(layout[logo.cells].min())
                    logo.brightest = min(max(logo.brightest, ground), _WHITE)
                elif not logo.trusted:  # A trailer's logo must not add up from block to block.
                    logo.seconds = max(logo.seconds + presence, 0)
            if changed and self._changes >= _LEAST_CHANGES and not self._changes % _CHANGES_APART:
                self._search(glimpse.time)
        return best

    def _combine(self, presences: dict[_Logo, float]) -> float:
        """Any logo marks programme, but one that is hidden does not excuse those that have gone."""
        if present := [logo for logo, presence in presences.items() if presence > 0]:
            self._expected = present
            return max(presences.values())
        missed = [presences[logo] for logo in self._expected if logo in presences]
        return sum(missed) / len(missed) if missed else max(presences.values(), default=0.0)

    def _count(self, time: float, edges: np.ndarray, layout: np.ndarray) -> bool:
        """If the picture has changed, count the edges that outlasted that."""
        if self._anchor is None:
            self._anchor = time, edges, layout
        since, old_edges, old_layout = self._anchor
        if not _differs(old_layout, layout):
            return False
        # By time, since adverts change far more often than a programme.
        seconds = min(time - since, _LONGEST_SHOT)
        self._weight = self._weight * math.exp(-seconds / _MEMORY) + seconds
        survivors = (edges & old_edges).reshape(self._survivals.shape)
        cv2.accumulateWeighted(survivors, self._survivals, seconds / self._weight)
        self._anchor, self._changes = (time, edges, layout), self._changes + 1
        return True

    def _search(self, time: float) -> None:
        lasting = (self._survivals > _SURVIVAL).view(np.uint8).reshape(_SHAPE)
        if np.count_nonzero(lasting) < _LEAST_EDGES:
            return
        # The edges where corners meet in the array are not in the picture.
        lasting[:, _CORNER_HEIGHT - 1 : _CORNER_HEIGHT + 1] = 0
        lasting[:, :, _CORNER_WIDTH - 1 : _CORNER_WIDTH + 1] = 0
        for direction, plane in enumerate(lasting):
            line = np.ones((_LINE, 1) if direction < 2 else (1, _LINE), np.uint8)
            # A faint border is broken, so most of a line is enough.
            along = cv2.boxFilter(plane, -1, line.shape[::-1], normalize=False)
            plane[cv2.dilate(along, line) > 0.8 * _LINE] = 0
        # Lettering has edges both ways; what is left of a border has one.
        upright, level = (
            cv2.boxFilter(lasting[d] | lasting[d + 1], -1, _CLUSTER, normalize=False)
            for d in (0, 2)
        )
        lasting &= (upright + level >= _LEAST_NEIGHBOURS) & (np.minimum(upright, level) > 2)
        found = np.flatnonzero(lasting.view(bool))
        directions, y, x = np.unravel_index(found, _SHAPE)
        corners = 2 * (y // _CORNER_HEIGHT) + x // _CORNER_WIDTH
        for corner in range(4):
            counts = np.bincount(directions[corners == corner], minlength=_DIRECTIONS)
            if _LEAST_EDGES <= counts.sum() <= min(_MOST_EDGES, counts.min() / _LEAST_DIRECTION):
                self._adopt(found[corners == corner], time)

    def _adopt(self, edges: np.ndarray, time: float) -> None:
        direction, y, x = np.unravel_index(edges, _SHAPE)
        opposites = np.ravel_multi_index((direction ^ 1, y, x), _SHAPE)
        row = (y + (y >= _CORNER_HEIGHT) * (GREY_HEIGHT - _SHAPE[1])) * LAYOUT_HEIGHT // GREY_HEIGHT
        column = (x + (x >= _CORNER_WIDTH) * (GREY_WIDTH - _SHAPE[2])) * LAYOUT_WIDTH // GREY_WIDTH
        cells = row * LAYOUT_WIDTH + column
        for logo in self._logos:
            shared = len(np.intersect1d(logo.edges, edges, assume_unique=True))
            if shared >= _OVERLAP * min(len(edges), len(logo.edges)):
                if not logo.trusted:
                    logo.edges, logo.opposites, logo.cells = edges, opposites, cells
                    return
                if shared >= _OVERLAP * len(logo.edges) or shared >= 2 * _OVERLAP * len(edges):
                    return
        if len(self._logos) == _MOST_LOGOS:
            self._logos.sort(key=lambda logo: (logo.trusted, logo.last_seen))
            del self._logos[0]
        # To be found at all, it has been there for half of the time that was counted.
        self._logos.append(_Logo(edges, opposites, cells, time, _SURVIVAL * self._weight))


def _differs(old: np.ndarray, new: np.ndarray) -> bool:
    lit = np.maximum(old, new) > _BLACK
    old, new = old[lit], new[lit]
    if np.count_nonzero(cv2.absdiff(old, new) > _MOVED_LEVELS) < _MOVED_SHARE * len(old):
        return False
    before, after = old - old.mean(), new - new.mean()
    return bool(before @ after < _MOST_CORRELATION * math.sqrt((before @ before) * (after @ after)))
