import json
from collections.abc import Iterator
from typing import Any

import click

from wrackline.commands import options

MAX_LISTED_NUMBERS = 12


@click.command("info")
@click.argument("subject", metavar="PATH|NAME")
@options.as_json
def command(subject: str, as_json: bool) -> None:
    """Describe a cube, flight, result, model, profile or INS capture."""
    from wrackline.results.describe import describe

    facts = describe(subject)
    click.echo(json.dumps(facts, indent=1) if as_json else "\n".join(_as_text(facts)))


def _as_text(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{name}:"
            yield from _as_text(value, indent + "  ")
        else:
            yield f"{indent}{name}: {_value_text(value)}"


def _value_text(value: Any) -> str:
    if isinstance(value, list | tuple) and value:
        numbers = [each for each in value if isinstance(each, int | float)]
        if len(numbers) > MAX_LISTED_NUMBERS:
            return f"{len(numbers)} from {min(numbers):g} to {max(numbers):g}"
        return ", ".join(map(_value_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, [], {}) else str(value)
