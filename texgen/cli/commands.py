"""Turn each job's options into a command."""

import json
import sys
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

import typer

from ..jobs import JOBS, run_job
from ..jobs.options import public_fields
from ..version import __version__
from .display import TerminalProgress, flag, say, with_flags

INTERRUPTED = 130  # the exit status after Ctrl-C


def _switch(*flags: str, text: str, action: Callable[..., None] | None = None) -> Any:
    """An on/off option. Without the empty metavar, typer shows that it takes a `<bool>`."""
    return typer.Option(*flags, help=text, metavar="", callback=action, is_eager=bool(action))


def _help(context: typer.Context, asked: bool) -> None:
    if asked:
        typer.echo(context.get_help())
        raise typer.Exit


def _version(asked: bool) -> None:
    if asked:
        print(f"texgen {__version__}")
        raise typer.Exit


_JSON = Annotated[bool, _switch("--json", text="Print one JSON object instead of text.")]
_HELP = Annotated[bool, _switch("--help", "-h", text="Show this message and exit.", action=_help)]
_VERSION = Annotated[bool, _switch("--version", text="Print the version.", action=_version)]


def build_app(first_word: str) -> typer.Typer:
    """With only the commands that start so, if there are any: the others are slow to import."""
    app = typer.Typer(
        help="Seamless material textures and sprite sheets for game artists.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    groups = {"": app, "train": typer.Typer(help="Learn a model from your own pictures.")}
    app.add_typer(groups["train"], name="train")
    app.callback()(_top)
    groups["train"].callback()(_group)
    for name in [name for name in JOBS if name.split()[0] == first_word] or JOBS:
        group, _, word = name.rpartition(" ")
        groups[group].command(word, help=JOBS[name].options.__doc__)(_command(name))
    return app


def with_bare_values(arguments: list[str]) -> list[str]:
    """An option that may stand alone gets its value, since typer has no such options."""
    job, filled = JOBS.get("".join(arguments[:1])), []
    bare = {flag(f.name): f for f in fields(job.options) if f.metadata.get("bare")} if job else {}
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        filled.append(word)
        if word in bare and following not in get_args(get_args(bare[word].type)[0]):
            filled.append(bare[word].metadata["bare"])
    return filled


def _top(version: _VERSION = False, as_help: _HELP = False) -> None:
    """Only declares its options."""


def _group(as_help: _HELP = False) -> None:
    """Only declares its option."""


def _command(name: str) -> Callable[..., int]:
    def command(as_json: bool, as_help: bool, **options: object) -> int:
        with TerminalProgress() as progress:
            result = run_job(name, options, progress)
        for line in [json.dumps(with_flags(result.facts))] if as_json else result.lines:
            say(line, sys.stdout)
        return INTERRUPTED if result.interrupted else int(result.failed)

    parameters = [_parameter(field) for field in public_fields(JOBS[name].options)]
    for key, switch in {"as_json": _JSON, "as_help": _HELP}.items():
        parameters.append(Parameter(key, Parameter.KEYWORD_ONLY, default=False, annotation=switch))
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(field: Field[Any]) -> Parameter:
    about = field.metadata
    if about.get("positional"):
        info = typer.Argument(help=about["help"])
    else:
        flags = filter(None, [f"--{field.name.rstrip('_').replace('_', '-')}", about["short"]])
        shown = "" if field.type is bool else about["shown"]
        info = typer.Option(*flags, help=about["help"], metavar=shown)
    default = Parameter.empty if field.default is MISSING else field.default
    parameter = Parameter(field.name, Parameter.KEYWORD_ONLY, default=default)
    return parameter.replace(annotation=Annotated[field.type, info])
