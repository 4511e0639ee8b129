"""Draws the weight that each text has in each resample.

Resamples come in tiles: `weights[tile, text, slot]` belongs to resample `tile * TILE + slot`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, spans
from gpuburst.kernels.compiler import Device, Kernel, Number
from gpuburst.kernels.grid import TILE, VECTOR, layer, layers, thread, threads
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.vectors import numbered, spread, store


@Kernel
def deal_texts(seed: Number, first: int, size_a: int, in_a: DeviceArray) -> None:
    """Selection sampling: a text joins A with probability (places left) / (texts left)."""
    n_texts = in_a.shape[1]
    for tile in range(layer(), len(in_a), layers()):
        for slot in range(thread(), TILE, threads() * VECTOR):
            key = resample_key(seed, numbered(first + tile * TILE + slot))
            places = spread(np.uint64(size_a))
            for text in range(0, n_texts, 2):
                bits = draw(key, np.uint64(text >> 1))  # 32 bits for each of two texts
                joins = below(bits, n_texts - text) < places
                places -= joins
                store(in_a, tile, text, slot, joins)
                if text + 1 < n_texts:
                    joins = below(bits << np.uint64(32), n_texts - text - 1) < places
                    places -= joins
                    store(in_a, tile, text + 1, slot, joins)


@Kernel
def draw_texts(
    seed: Number, first: int, order: DeviceArray, groups: DeviceArray, weights: DeviceArray
) -> None:
    """For each row (start, size, draws, weight) of `groups`, draw from that part of `order`."""
    for tile in range(layer(), len(weights), layers()):
        for slot in range(thread(), TILE, threads()):
            for group in range(2):
                key = draw(
                    resample_key(seed, np.uint64(first + tile * TILE + slot)), np.uint64(group)
                )
                start, size, weight = groups[group, 0], groups[group, 1], groups[group, 3]
                for index in range(groups[group, 2]):
                    place = np.uint64(start) + below(draw(key, np.uint64(index)), size)
                    weights[tile, order[place], slot] += weight


@dataclass(frozen=True)
class Weights(ABC):
    seed: int
    in_a: Array

    dtype: ClassVar[Any]

    @property
    def n_texts(self) -> int:
        return len(self.in_a)

    @property
    def sizes(self) -> tuple[int, int]:
        size_a = int(np.count_nonzero(self.in_a))
        return size_a, self.n_texts - size_a

    @abstractmethod
    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None: ...

    def batches(self, device: Device, resamples: range) -> Iterator[tuple[int, DeviceArray]]:
        """The number of resamples and their tiles, for as many at a time as the cache holds."""
        tile_bytes = self.n_texts * device.tile * np.dtype(self.dtype).itemsize
        per_batch = max(1, device.budget // 16 // tile_bytes) * device.tile
        for batch in spans(resamples.start, resamples.stop, per_batch):
            shape = ceil_div(len(batch), device.tile), self.n_texts, device.tile
            tiles = device.empty(shape, self.dtype)
            self.fill(device, batch.start, tiles)
            yield len(batch), tiles

    def matrices(self, device: Device, resamples: range) -> Iterator[DeviceArray]:
        """The batches, as texts by resamples."""
        for size, tiles in self.batches(device, resamples):
            yield tiles.transpose(1, 0, 2).reshape(self.n_texts, -1)[:, :size]


class Permutation(Weights):
    """1 for the texts that are dealt to group A, and 0 for the others."""

    dtype = np.int8

    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None:
        args = np.uint64(self.seed), first, self.sizes[0], tiles
        device.launch(deal_texts, *args, threads=device.tile, layers=len(tiles))


@dataclass(frozen=True)
class Bootstrap(Weights):
    """Each group draws texts with replacement, and adds its weight to those that it draws."""

    draws: tuple[int, int]
    weights: tuple[int, int]
    is_pooled: bool  # a group draws from all texts, and not from its own

    dtype = np.int32

    @classmethod
    def pooled(cls, seed: int, in_a: Array) -> "Bootstrap":
        """The weighted sum is the difference of the means, times the product of the sizes."""
        size_a, size_b = int(in_a.sum()), int((~in_a).sum())
        return cls(seed, in_a, (size_a, size_b), (size_b, -size_a), is_pooled=True)

    def fill(self, device: Device, first: int, tiles: DeviceArray) -> None:
        size_a, size_b = self.sizes
        pools = [(0, self.n_texts)] * 2 if self.is_pooled else [(0, size_a), (size_a, size_b)]
        groups = np.column_stack([pools, self.draws, self.weights])
        order = np.argsort(~self.in_a, kind="stable").astype(np.uint32)
        tiles.fill(0)
        args = np.uint64(self.seed), first, device.put(order), device.put(groups), tiles
        device.launch(draw_texts, *args, threads=device.tile, layers=len(tiles))
