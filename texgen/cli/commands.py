"""Turn each job's options into a command."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import MISSING, Field, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from ..errors import TexgenError, UsageError
from ..jobs import JOBS, run_job
from ..output.atomic import writing
from ..version import __version__
from .display import TerminalProgress, flag, say, with_flags
from .headings import MAIN, under_headings
from .statuses import DONE, FAILED, INTERRUPTED, WRONG_CALL
from .wildcards import expanded

_ABOUT = "Seamless material textures and sprite sheets for game artists."
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


def run_command(arguments: list[str]) -> int:
    """The exit status, unless it raises."""
    words = _with_bare_values(arguments) or ["--help"]
    try:
        with _program(words[0]).make_context("texgen", [*words]) as context, _output_folder(words):
            return int(context.command.invoke(context))
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.ClickException as error:
        kind = UsageError if error.exit_code == WRONG_CALL else TexgenError
        raise kind(error.format_message()) from error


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


def _program(first_word: str) -> click.Group:
    """With only the commands that start so, if there are any: the others are slow to import."""
    train = click.Group(
        "train", help="Learn a model from your own pictures.", no_args_is_help=False
    )
    program = click.Group(help=_ABOUT, commands=[train], context_settings=_SETTINGS)
    click.version_option(__version__, message="texgen %(version)s")(program)
    for name in [name for name in JOBS if name.split()[0] == first_word] or JOBS:
        (train if name.startswith("train ") else program).add_command(_JobCommand(name))
    return program


def _with_bare_values(arguments: list[str]) -> list[str]:
    """An option that may stand alone gets its value, or click would take the next path for it."""
    job, filled = JOBS.get("".join(arguments[:1])), []
    bare = {flag(f.name): f for f in fields(job.options) if f.metadata.get("bare")} if job else {}
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        filled.append(word)
        if word in bare and following not in choices_of(bare[word].type):
            filled.append(bare[word].metadata["bare"])
    return filled


class _JobCommand(click.Command):
    def __init__(self, job: str) -> None:
        self._job, self._headings = job, under_headings(job)
        self._fields = [field for own in self._headings.values() for field in own]
        text = "Print one JSON object instead of text."
        as_json = click.Option(["--json", "as_json"], is_flag=True, help=text)
        about = JOBS[job].options.__doc__ or ""
        super().__init__(
            job.split()[-1],
            params=[*map(_parameter, self._fields), as_json],
            help=about,
            short_help=" ".join(about.split("\n\n")[0].split()),
        )

    def invoke(self, ctx: click.Context) -> int:
        given = {
            name: [*v] or None if isinstance(v, tuple) else v for name, v in ctx.params.items()
        }
        options = {field.name: expanded(field, given[field.name]) for field in self._fields}
        # What a library prints must not pass for the result.
        with TerminalProgress() as progress, redirect_stdout(sys.stderr):
            result = run_job(self._job, options, progress)
        for line in [json.dumps(with_flags(result.facts))] if given["as_json"] else result.lines:
            say(line, sys.stdout)
        return INTERRUPTED if result.interrupted else FAILED if result.failed else DONE

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings = {field.name: title for title, own in self._headings.items() for field in own}
        texts = {field.name: field.metadata["help"] for field in self._fields}
        sections: dict[str, list[tuple[str, str]]] = {t: [] for t in ("Arguments", *self._headings)}
        for each in self.get_params(ctx):
            name = each.name or ""
            if isinstance(each, click.Argument):
                sections["Arguments"].append((name.upper(), texts[name]))
            elif row := each.get_help_record(ctx):
                sections[headings.get(name, MAIN)].append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def flags_of(field: Field[Any]) -> list[str]:
    long = f"--{field.name.rstrip('_').replace('_', '-')}"
    return [*filter(None, [long, field.metadata["short"]])]


def choices_of(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return [*map(str, get_args(kind))]
    return [choice for part in get_args(kind) for choice in choices_of(part)]


def _parameter(field: Field[Any]) -> click.Parameter:
    about, choices = field.metadata, choices_of(field.type)
    kind = field.type if get_origin(field.type) in (None, list) else get_args(field.type)[0]
    is_list = get_origin(kind) is list
    kind = click.Choice(choices) if choices else get_args(kind)[0] if is_list else kind
    # The jobs check paths, in their own words.
    kind = click.Path(path_type=Path, readable=False) if kind is Path else kind
    if about.get("positional"):
        is_required = field.default is MISSING
        return click.Argument([field.name], is_required, type=kind, nargs=-1 if is_list else 1)
    names = [*flags_of(field), field.name]
    if kind is bool:
        return click.Option(names, is_flag=True, help=about["help"])
    return click.Option(
        names,
        type=kind,
        default=field.default,
        show_default=bool(field.default),
        multiple=is_list,
        metavar=about["shown"],
        help=about["help"],
    )
