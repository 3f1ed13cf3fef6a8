"""The operator protocol, and the ways to combine and drive operators."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from msgspec.structs import replace

from streamsal.stream.block import TICK, Block


class Operator(Protocol):
    """A small object with no I/O and bounded state. Push blocks in order, then flush once.

    Both calls return only what the operator adds. Results must not depend on how the input was cut
    into blocks; `streamsal.stream.conformance.check_operator` checks all of this.
    """

    @property
    def lookahead(self) -> float:
        """The most seconds of input that a result waits for, past the end of what it describes."""

    def push(self, block: Block) -> Block: ...

    def flush(self) -> Block: ...


class Ticker:
    """Recuts blocks so that each ends on the next multiple of `TICK`."""

    def __init__(self) -> None:
        self._held: list[Block] = []
        self._next = TICK

    def hold(self, block: Block) -> None:
        """Take what has come ahead of its tick; it closes none."""
        self._held.append(block)

    def push(self, block: Block) -> Iterator[Block]:
        self._held.append(block)
        if block.now < self._next:
            return
        waiting, self._held = [Block.join(self._held)], []
        while waiting and block.now >= self._next:  # What is held may reach further.
            tick = waiting.pop()
            if tick.now > self._next:  # By halves, or a whole programme would take quadratic time.
                half = self._next + (min(tick.now, block.now) - self._next) // (2 * TICK) * TICK
                waiting += reversed(tick.split(half))
            else:
                self._next += TICK
                yield tick
        self._held = waiting[::-1]

    def flush(self) -> Block:
        """What came after the last whole tick."""
        return Block.join([Block(now=self._next - TICK), *self._held])

    def close(self, now: float, last: bool) -> Iterable[Block]:
        """The ticks up to `now`, of what is held. The `last` takes all the rest."""
        return [replace(self.flush(), now=now)] if last else self.push(Block(now=now))


class Ticked(ABC):
    """Base for operators that join several inputs: they see the stream one tick at a time.

    That makes them independent of block sizes, and `block.now` the `decided` time of their events.
    """

    lookahead: float

    def __init__(self) -> None:
        self._ticker = Ticker()

    @abstractmethod
    def tick(self, block: Block) -> Block:
        """Take one whole tick."""

    @abstractmethod
    def finish(self, block: Block) -> Block:
        """Take the last part, whose `now` is the stream's duration, and decide all that is left."""

    def push(self, block: Block) -> Block:
        return Block.join(self.tick(tick) for tick in self._ticker.push(block))

    def flush(self) -> Block:
        return self.finish(self._ticker.flush())


class Chain:
    """Operators in a row; each sees the input and what those before it added."""

    def __init__(self, operators: Sequence[Operator]) -> None:
        self._operators = operators

    def __bool__(self) -> bool:
        return bool(self._operators)

    def push(self, block: Block, *, last: bool = False) -> Block:
        """Everything that the operators add. `last` also flushes them."""
        added: list[Block] = []
        joined = 0
        for operator in self._operators:
            block, joined = Block.join([block, *added[joined:]]), len(added)
            added += [operator.push(block), operator.flush()] if last else [operator.push(block)]
        return Block.join(added)


def run(operator: Operator, blocks: Iterable[Block]) -> Block:
    """Everything that `operator` makes of a stream that ends."""
    return Block.join([*map(operator.push, blocks), operator.flush()])
