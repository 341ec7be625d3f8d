"""NumPy's `default_rng(seed)`: a SeedSequence that starts a PCG64 (XSL-RR 128/64) generator.

One output is: state = state x MULTIPLIER + increment mod 2^128; then the two halves of the state,
xored, are rotated right by its top six bits. `_block` does that for a thousand successive states
at once, each in its own lane of one big integer.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from .words import WORD, compact, high_halves, masked_shuffle, products, unpack, until_full

MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
MODULUS = 1 << 128

_LANES = 1024
_STATE_BYTES = 32  # room for a product of two 128-bit numbers
_EACH_STATE = int.from_bytes((1).to_bytes(_STATE_BYTES, "little") * _LANES, "little")
_EACH_OUTPUT = int.from_bytes((1).to_bytes(8, "little") * _LANES, "little")
# For rotating by 1, 2, 4, ... 32: the distance, the bits that stay, the bits that wrap round.
_ROTATIONS = tuple(
    (distance, _EACH_OUTPUT * (2 ** (64 - distance) - 1), _EACH_OUTPUT * (2**distance - 1))
    for distance in (1, 2, 4, 8, 16, 32)
)


class NumpyGenerator:
    def __init__(self, seed: int) -> None:
        self._blocks = _blocks(*seeded_state(seed))
        self._ahead = bytearray()
        self._spare_word = b""  # the unused half of an output; doubles pass it by

    def outputs(self, count: int) -> bytes:
        while len(self._ahead) < 8 * count:
            self._ahead += next(self._blocks)
        taken = bytes(self._ahead[: 8 * count])
        del self._ahead[: 8 * count]
        return taken

    def words(self, count: int) -> bytes:
        missing = count - len(self._spare_word) // 4
        words = self._spare_word + self.outputs((missing + 1) // 2)
        self._spare_word = words[4 * count :]
        return words[: 4 * count]

    def indices(self, size: int, count: int) -> Sequence[int]:
        if size == 1:
            return bytes(count)
        return until_full(size, count, partial(self._lemire, size))

    def _lemire(self, size: int, tries: int) -> Sequence[int]:
        """The high half of size x word, unless the low half is below 2^32 mod size."""
        numbers = products(self.words(tries), size)
        threshold = (1 << 32) % size
        if _any_low_half_below(numbers, threshold):
            kept = [number >> 32 for number in unpack(numbers, "Q") if number & WORD >= threshold]
            return compact(size, kept)
        return high_halves(numbers, size)

    def uniforms(self, count: int) -> Sequence[float]:
        return [(output >> 11) * 2.0**-53 for output in unpack(self.outputs(count), "Q")]

    def shuffle(self, size: int, count: int) -> Sequence[int]:
        return masked_shuffle(self.words, size)[:count]


def _any_low_half_below(numbers: bytes, threshold: int) -> bool:
    """Such a half has only zeros in its bytes above the threshold's, so look for those first."""
    upper = 0
    for byte in range((threshold.bit_length() + 7) // 8, 4):
        upper |= int.from_bytes(numbers[byte::8], "little")
    possible = 0 in upper.to_bytes(len(numbers) // 8, "little")
    return possible and min(unpack(numbers)[::2]) < threshold


def seeded_state(seed: int) -> tuple[int, int]:
    """The generator's first state and its increment."""
    words = seed_sequence(seed)
    start, sequence = (
        high << 96 | low << 64 | next_high << 32 | next_low
        for low, high, next_low, next_high in (words[:4], words[4:])
    )
    increment = (2 * sequence + 1) % MODULUS
    return ((increment + start) * MULTIPLIER + increment) % MODULUS, increment


def seed_sequence(seed: int) -> list[int]:
    """Eight well-mixed words from a seed of any length."""
    words = [seed >> shift & WORD for shift in range(0, max(seed.bit_length(), 128), 32)]
    stir = _Hash(0x43B0D7E5, 0x931E8875)
    pool = [stir(word) for word in words[:4]]
    for source, target in permutations(range(4), 2):
        pool[target] = _mix(pool[target], stir(pool[source]))
    for word in words[4:]:
        pool = [_mix(member, stir(word)) for member in pool]
    return list(map(_Hash(0x8B51F9DD, 0x58F38DED), pool + pool))


class _Hash:
    """A hash of words whose constant moves on at every use."""

    def __init__(self, constant: int, multiplier: int) -> None:
        self._constant = constant
        self._multiplier = multiplier

    def __call__(self, word: int) -> int:
        word ^= self._constant
        self._constant = self._constant * self._multiplier & WORD
        return _fold(word * self._constant & WORD)


def _mix(first: int, second: int) -> int:
    return _fold((0xCA01F9DD * first - 0x4973F715 * second) & WORD)


def _fold(word: int) -> int:
    return word ^ word >> 16


def _blocks(state: int, increment: int) -> Iterator[bytes]:
    first = bytearray()
    stepped = state
    for _ in range(_LANES):
        stepped = (stepped * MULTIPLIER + increment) % MODULUS
        first += stepped.to_bytes(_STATE_BYTES, "little")
    # _LANES steps are themselves one step, x -> leap x + offset.
    leap = pow(MULTIPLIER, _LANES, MODULUS)
    offsets = (stepped - leap * state) % MODULUS * _EACH_STATE
    masks = (MODULUS - 1) * _EACH_STATE
    states = int.from_bytes(first, "little")
    while True:
        yield _block(states)
        states = (states * leap + offsets) & masks


def _block(states: int) -> bytes:
    quarters = array("Q", states.to_bytes(_STATE_BYTES * _LANES, "little"))
    high = int.from_bytes(quarters[1::4], "little")
    outputs = high ^ int.from_bytes(quarters[0::4], "little")
    for bit, (distance, staying, wrapping) in enumerate(_ROTATIONS, start=58):
        rotated = (outputs >> distance & staying) | (outputs & wrapping) << (64 - distance)
        chosen = high >> bit & _EACH_OUTPUT  # 1 in the lanes that rotate by this distance
        outputs ^= (outputs ^ rotated) & ((chosen << 64) - chosen)
    return outputs.to_bytes(8 * _LANES, "little")
