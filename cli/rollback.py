"""`mailsift rollback`."""

from pathlib import Path
from typing import Annotated

import typer


def rollback(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The model's folder.")],
    to: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A kept model's id.  [default: the one replaced last]"),
    ] = None,
) -> None:
    """Bring back the model that training replaced. A running service takes it."""
    from models.history import kept_models, roll_back
    from reports import comparison

    replaced, restored = roll_back(folder, to)
    lines = [*comparison.table(replaced, restored)] if replaced else []
    lines.append(f"Restored model {restored.id} in {folder}.")
    if kept := kept_models(folder):
        lines.append(f"Still kept, for `mailsift rollback --to ID`: {', '.join(kept)}.")
    typer.echo("\n".join(lines), err=True)
