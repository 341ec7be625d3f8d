"""The shake stream's draws from more than 256 rows.

An index is found by walking down a tree whose leaves are pages of 256 rows. Each node on the way
gives its next unused digit, which names a child, and the page gives its next unused byte. Every
slot under the root is equally likely; a walk that leaves the rows is dropped. Since each page has
its own bytes, a kernel needs only the number of walks that reach it, not their order.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, repeat
from operator import add, gt, itemgetter
from typing import NamedTuple

from .draws import Indices
from .shake_bytes import BYTES, PAGE, Source

DIGIT_BITS = 4


class Node(NamedTuple):
    """The `span` slots from `first` on. A span is 256 times a power of two."""

    first: int
    span: int

    @property
    def bits(self) -> int:
        """The size of this node's digits. Only the root can have fewer than 16 children."""
        return ((self.span // PAGE).bit_length() - 2) % DIGIT_BITS + 1

    def children(self) -> list[Node]:
        step = self.span >> self.bits
        return [Node(first, step) for first in range(self.first, self.first + self.span, step)]

    def planes(self) -> list[str]:
        """The sequence that holds each bit of the digits, lowest bit first."""
        return [f"node{self.first}+{self.span}.{bit}" for bit in range(self.bits)]

    def page(self) -> str:
        return f"page{self.first}"


def root(size: int) -> Node:
    return Node(0, 1 << (size - 1).bit_length())


def is_paged(draw: Indices) -> bool:
    """Pages pay when a resample visits each of them a few times."""
    return PAGE < draw.size <= 64 * draw.count


def sparse_indices(source: Source, size: int) -> Iterator[int]:
    """Endless draws from 64-bit words modulo `size`, less the words that would bias them."""
    limit = 2**64 - 2**64 % size
    for piece in source.pieces("words"):
        yield from [word % size for (word,) in struct.iter_unpack("<Q", piece) if word < limit]


def paged_indices(source: Source, size: int) -> Iterator[int]:
    """Endless independent draws from 0 .. size-1."""
    return filter(partial(gt, size), _walks(source, root(size), size))


def _walks(source: Source, node: Node, size: int) -> Iterator[int]:
    """Where the successive walks through a node end. A node is opened when a walk reaches it."""
    return chain.from_iterable(_open(source, node, size))


def _open(source: Source, node: Node, size: int) -> Iterator[Iterator[int]]:
    if node.first >= size:
        yield repeat(size)
    elif node.span == PAGE:
        for piece in source.pieces(node.page()):
            yield map(add, repeat(node.first), piece)
    else:
        children = [_walks(source, child, size) for child in node.children()]
        for planes in zip(*map(source.pieces, node.planes())):
            yield map(next, itemgetter(*_digits(planes))(children))


def _digits(planes: Sequence[bytes]) -> bytes:
    """Digit i has, as its bit j, bit i of plane j. Bits count from the low end of each byte."""
    length = 8 * len(planes[0])
    total = 0
    for place, plane in enumerate(planes):
        text = format(int.from_bytes(plane, "little"), f"0{length}b").encode()
        weights = bytes.maketrans(b"01", bytes([0, 1 << place]))
        total += int.from_bytes(text.translate(weights), "big")
    return total.to_bytes(length, "little")


def large_shuffle(source: Source, size: int) -> Iterator[int]:
    """A permutation: deal the items into buckets at random, then shuffle each bucket."""
    buckets: list[list[int]] = [[] for _ in range(bucket_count(size))]
    for item, label in enumerate(bucket_labels(source, size)):
        buckets[label].append(item)
    return chain.from_iterable(map(shuffled_bucket, repeat(source), count(), buckets))


def bucket_count(size: int) -> int:
    return min(PAGE, 1 << (size // 32).bit_length() - 1)


def bucket_labels(source: Source, size: int) -> bytes:
    """Each item's bucket: a byte modulo the number of buckets, which divides 256."""
    buckets = bucket_count(size)
    return source.read("buckets", size).translate(BYTES[:buckets] * (PAGE // buckets))


def shuffled_bucket(source: Source, label: int, items: Sequence[int]) -> list[int]:
    """Sort the items by random 64-bit keys, drawing all the keys again if two are equal."""
    length = 8 * len(items)
    offset = 0
    while True:
        words = source.read(f"bucket{label}", offset + length)
        keyed = dict(zip(struct.unpack_from(f"<{len(items)}Q", words, offset), items))
        if len(keyed) == len(items):
            return [keyed[key] for key in sorted(keyed)]
        offset += length
