"""The bar that a terminal shows while a model is fitted."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the share that is done. The bar appears at the first call."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(name, total=1)
    with ExitStack() as shown:

        def show(done: float) -> None:
            if sys.stderr.isatty() and not bar.live.is_started:
                shown.enter_context(bar)
            bar.update(task, completed=done)

        yield show
