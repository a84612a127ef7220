"""How running work reports on itself. This base class says nothing; the command line has one that does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    def note(self, message: str) -> None:
        """A fact worth a line: what was read, what was reused."""

    @contextmanager
    def task(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        """Work of `total` steps, `done` of them by an earlier run. Yields what to call after each step."""
        yield lambda: None
