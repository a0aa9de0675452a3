"""Turn each job's options into a command."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import MISSING, Field, fields
from inspect import Parameter, Signature
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from ..errors import TexgenError, UsageError
from ..jobs import JOBS, run_job
from ..output.atomic import writing
from ..version import __version__
from .display import TerminalProgress, flag, say, with_flags
from .headings import under_headings
from .statuses import DONE, FAILED, INTERRUPTED, WRONG_CALL
from .wildcards import expanded

MAX_SHOWN_CHOICES = 4  # beside an option's name, where more would be wrapped in mid-word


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


def run_command(arguments: list[str]) -> int:
    """The exit status, unless it raises."""
    words = _with_bare_values(arguments) or ["--help"]
    try:
        with _output_folder(words):
            return int(build_app(words[0])(words, "texgen", standalone_mode=False) or DONE)
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    except typer.TyperException as error:
        kind = UsageError if error.exit_code == WRONG_CALL else TexgenError
        raise kind(error.format_message().replace("Value error, ", "")) from error


@contextmanager
def _output_folder(words: list[str]) -> Iterator[None]:
    """`-o art/` names a folder. A `Path` drops the slash, so a job can tell only if it exists."""
    new = list[Path]()
    for before, word in pairwise(words):
        is_output = before in ("-o", "--output") or word.startswith("--output=")
        if is_output and word.endswith(("/", os.sep)):
            folder = Path(word.removeprefix("--output="))
            new = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        for folder in reversed(new):
            with writing(folder):
                folder.mkdir(exist_ok=True)
        yield
    finally:
        for folder in new:
            with suppress(OSError):  # unless the job wrote nothing
                folder.rmdir()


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


def _with_bare_values(arguments: list[str]) -> list[str]:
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
    headings = {each: title for title, own in under_headings(name).items() for each in own}

    def command(as_json: bool, as_help: bool, **given: object) -> int:
        try:
            options = {field.name: expanded(field, given[field.name]) for field in headings}
            # What a library prints must not pass for the result.
            with TerminalProgress() as progress, redirect_stdout(sys.stderr):
                result = run_job(name, options, progress)
        except KeyboardInterrupt as error:  # which typer would end on without a word
            raise typer.Abort from error
        for line in [json.dumps(with_flags(result.facts))] if as_json else result.lines:
            say(line, sys.stdout)
        return INTERRUPTED if result.interrupted else FAILED if result.failed else DONE

    parameters = [_parameter(field, heading) for field, heading in headings.items()]
    for key, switch in {"as_json": _JSON, "as_help": _HELP}.items():
        parameters.append(Parameter(key, Parameter.KEYWORD_ONLY, default=False, annotation=switch))
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def flags_of(field: Field[Any]) -> list[str]:
    long = f"--{field.name.rstrip('_').replace('_', '-')}"
    return [*filter(None, [long, field.metadata["short"]])]


def _parameter(field: Field[Any], heading: str) -> Parameter:
    about = field.metadata
    if about.get("positional"):
        info = typer.Argument(help=about["help"])
    else:
        text, shown = about["help"], "" if field.type is bool else about["shown"]
        kinds = [
            kind for kind in (field.type, *get_args(field.type)) if get_origin(kind) is Literal
        ]
        choices = [choice for kind in kinds for choice in get_args(kind)]
        if len(choices) > MAX_SHOWN_CHOICES:
            text, shown = f"{text} One of {', '.join(choices)}.", "NAME"
        info = typer.Option(*flags_of(field), help=text, metavar=shown, rich_help_panel=heading)
    default = Parameter.empty if field.default is MISSING else field.default
    parameter = Parameter(field.name, Parameter.KEYWORD_ONLY, default=default)
    return parameter.replace(annotation=Annotated[field.type, info])
