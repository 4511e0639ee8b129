"""Draws the weight that each text has in each resample.

Resamples come in tiles: `weights[tile, text, lane]` belongs to resample `tile * TILE + lane`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, spans
from gpuburst.kernels.compiler import Device, Kernel, Number
from gpuburst.kernels.grid import LANES, TILE, add_atomically, lane, layer, layers, warp, warps
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.vectors import as_int32, as_int64, as_uint32, numbered, spread, store, take

SAME_STRATUM = -1


@Kernel
def deal_texts(seed: Number, first: int, steps: DeviceArray, in_a: DeviceArray) -> None:
    """Selection sampling: a text joins A with probability (places left) / (texts left)."""
    n_texts = in_a.shape[1]
    for tile in range(warp(), len(in_a), warps()):
        key = resample_key(seed, numbered(first + tile * TILE))
        places = spread(np.uint32(0))
        for pair in range(0, n_texts, 2):
            bits = draw(key, np.uint64(pair >> 1))  # 32 bits for each of two texts
            for half in range(2):  # a constant, so that the compilers unroll it
                text = np.int64(pair + half)
                if text == n_texts:
                    break
                if steps[text, 1] != SAME_STRATUM:
                    places = spread(np.uint32(steps[text, 1]))
                joins = as_uint32(below(bits, np.uint32(steps[text, 0]))) < places
                places -= joins
                store(in_a, tile, text, joins)
                bits = bits << np.uint64(32)


@Kernel
def draw_texts(
    seed: Number, first: int, groups: DeviceArray, n_texts: int, tallies: DeviceArray
) -> None:
    """Each group draws from its pool, a row (start, size, draws) of `groups`, into its own byte.

    A resample's tallies lie together, so that its scattered additions stay in the cache.
    """
    for resample in range(warp(), len(tallies) // n_texts, warps()):
        for group in range(2):
            key = draw(resample_key(seed, np.uint64(first + resample)), np.uint64(group))
            start, size = np.uint64(resample * n_texts + groups[group, 0]), groups[group, 1]
            for index in range(lane(), groups[group, 2], LANES):
                place = start + below(draw(key, np.uint64(index)), size)
                add_atomically(tallies, place, np.uint16(1 << 8 * group))


@Kernel
def weigh_tallies(
    tallies: DeviceArray, places: DeviceArray, weight_a: int, weight_b: int, weights: DeviceArray
) -> None:
    n_texts = len(places)
    for tile in range(layer(), len(weights), layers()):
        starts = as_int64(numbered(tile * TILE)) * n_texts
        for text in range(warp(), n_texts, warps()):
            both = as_int32(take(tallies, starts + places[text]))
            drawn_a, drawn_b = both & np.int32(255), both >> np.int32(8)
            store(weights, tile, text, drawn_a * np.int32(weight_a) + drawn_b * np.int32(weight_b))


@dataclass(frozen=True)
class Weights(ABC):
    seed: int

    dtype: ClassVar[Any]

    @property
    @abstractmethod
    def n_texts(self) -> int: ...

    @abstractmethod
    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None: ...

    def batches(self, device: Device, resamples: range) -> Iterator[tuple[int, DeviceArray]]:
        """The number of resamples and their tiles, for as many at a time as the cache holds."""
        tile_bytes = self.n_texts * device.tile * np.dtype(self.dtype).itemsize
        per_batch = max(1, (device.cache // 2 or device.budget // 16) // tile_bytes) * device.tile
        for batch in spans(resamples.start, resamples.stop, per_batch):
            shape = ceil_div(len(batch), device.tile), self.n_texts, device.tile
            tiles = device.empty(shape, self.dtype)
            self.fill(device, batch.start, tiles)
            yield len(batch), tiles

    def matrices(self, device: Device, resamples: range) -> Iterator[DeviceArray]:
        """The batches, as texts by resamples."""
        for size, tiles in self.batches(device, resamples):
            yield tiles.transpose(1, 0, 2).reshape(self.n_texts, -1)[:, :size]


@dataclass(frozen=True)
class Permutation(Weights):
    """1 for the texts that are dealt to group A, and 0 for the others."""

    steps: Array  # for each text: those left in its stratum, and for the first, the places in A

    dtype = np.int8

    @property
    def n_texts(self) -> int:
        return len(self.steps)

    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None:
        args = np.uint64(self.seed), first, device.put(self.steps), tiles
        device.launch(deal_texts, *args, warps=len(tiles))


@dataclass(frozen=True)
class Bootstrap(Weights):
    """Each group draws texts with replacement, and adds its weight to those that it draws."""

    in_a: Array
    draws: tuple[int, int]
    weights: tuple[int, int]
    is_pooled: bool  # a group draws from all texts, and not from its own

    dtype = np.int32

    @property
    def n_texts(self) -> int:
        return len(self.in_a)

    @cached_property
    def sizes(self) -> tuple[int, int]:
        size_a = int(np.count_nonzero(self.in_a))
        return size_a, len(self.in_a) - size_a

    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None:
        size_a, size_b = self.sizes
        pools = [(0, self.n_texts)] * 2 if self.is_pooled else [(0, size_a), (size_a, size_b)]
        groups = device.put(np.column_stack([pools, self.draws]))
        resamples = len(tiles) * device.tile
        dtype = np.uint16 if device.threads == 1 else np.uint32  # atomic additions need 32 bits
        tallies = device.xp.zeros(resamples * self.n_texts, dtype)
        args = np.uint64(self.seed), first, groups, self.n_texts, tallies
        device.launch(draw_texts, *args, warps=resamples)
        weighing = tallies, device.put(self.places), *self.weights, tiles
        device.launch(weigh_tallies, *weighing, warps=self.n_texts, layers=len(tiles))

    @cached_property
    def places(self) -> Array:
        """Where each text stands when those of A come first."""
        ranks_a, ranks_b = np.cumsum(self.in_a), np.cumsum(~self.in_a)
        return np.where(self.in_a, ranks_a, self.sizes[0] + ranks_b) - 1
