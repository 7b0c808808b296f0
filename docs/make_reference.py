"""Writes api.md and command-line.md from docstrings and parsers: `python docs/make_reference.py`.

In a docstring, a line that starts with `name: ` or `name, other: ` becomes an item of a list. A
method or property is listed only if it has a docstring.
"""

import argparse
import dataclasses
import inspect
import re
import sys
import textwrap
import typing
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import semvec_fast as sv
from semvec_fast import distributed, plots
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.progress import Step
from semvec_fast.cli import COMMANDS

SECTIONS = {  # by the part of the package that defines a name
    "text": "Text",
    "counts": "Counts",
    "embeddings": "Embeddings",
    "vectors": "Word vectors",
    "topics": "Topics",
    "_report": "Topics",
    "senses": "Word senses",
    "_load": "Saved files",
    "plots": "Plots",
    "distributed": "Dask",
}
SHARED_METHODS = ["save", "get_params", "set_params", "set_output"]
SHARED_TITLE = "Shared methods"
# Users only pass these on, so their contents are no part of the interface.
OPAQUE = {"PairCounts", "Preparation", "TermStatistics"}
OPERATORS = ["__call__", "__contains__", "__getitem__", "__iter__", "__len__"]
ITEM = re.compile(r"(\w+(?:, \w+)*) ?: ")
NOTICE = "<!-- Written by `python docs/make_reference.py`. Edit the source, not this page. -->"
API_INTRODUCTION = """\
These names are the public interface; the modules that define them are private. After `import
semvec_fast as sv`, write `sv.LDA`. The two modules need `from semvec_fast import plots` and `from
semvec_fast import distributed`.
[Conventions](conventions.md) covers `n_jobs`, `progress`, `callback` and what all models share.
`y` is ignored unless a method says otherwise."""
COMMANDS_INTRODUCTION = """\
`semvec COMMAND --help` prints the same, and `python -m semvec_fast` is another name for `semvec`.
[Input files](input-files.md) describes what the commands read."""


def public_names() -> dict[str, Any]:
    names = {name: getattr(sv, name) for name in sv._HOMES}
    for name, value in vars(plots).items():
        if getattr(value, "__module__", "") == plots.__name__ and not name.startswith("_"):
            names[f"plots.{name}"] = value
    return names | {f"distributed.{n}": getattr(distributed, n) for n in distributed.__all__}


def is_ours(kind: Any) -> bool:
    return inspect.isclass(kind) and kind.__module__.startswith("semvec_fast")


def has_docstring(value: Any) -> bool:
    """Python gives a record that has none its signature, whose form varies between versions."""
    return bool(value.__doc__) and not value.__doc__.startswith(f"{value.__name__}(")


def is_property(member: Any) -> bool:
    return isinstance(member, property | cached_property)


def function_of(member: Any) -> Any:
    """The plain function behind a method or property."""
    holders = [name for name in ("fget", "func", "__func__") if hasattr(member, name)]
    return getattr(member, holders[0]) if holders else member


def member_docstring(kind: type, name: str) -> str | None:
    versions = (function_of(vars(base)[name]) for base in kind.__mro__ if name in vars(base))
    return next((version.__doc__ for version in versions if version.__doc__), None)


def members(kind: Any, *, documented: bool = True) -> dict[str, Any]:
    """A class's public methods and properties, its own first."""
    found: dict[str, Any] = {}
    for base in filter(is_ours, getattr(kind, "__mro__", ())):
        for name, member in vars(base).items():
            is_public = not name.startswith("_") or (documented and name in OPERATORS)
            if (
                is_public
                and inspect.isfunction(function_of(member))
                and kind.__name__ not in OPAQUE
            ):
                found.setdefault(name, member)
    return {n: found[n] for n in found if bool(member_docstring(kind, n)) == documented}


def fields(kind: Any) -> dict[str, Any]:
    """The types of a record's public fields."""
    if kind.__name__ in OPAQUE or not (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        return {}
    return {name: hint for name, hint in typing.get_type_hints(kind).items() if name[0] != "_"}


def records(public: list[Any]) -> list[type]:
    """The classes that users get back from the public names, or from each other."""
    seen, hints = [], [*public, Step]
    while hints:
        hint = hints.pop(0)
        hints += typing.get_args(hint)
        if inspect.isfunction(hint):
            hints.append(hint.__annotations__.get("return"))
        elif is_ours(hint) and hint not in seen:
            seen.append(hint)
            hints += [*fields(hint).values(), *map(function_of, members(hint).values())]
    return sorted((kind for kind in seen if kind not in public), key=lambda kind: kind.__name__)


def type_name(hint: Any) -> str:
    text = hint.__name__ if inspect.isclass(hint) else str(hint)
    return re.sub(r"(\w+\.)+(?=\w)|['~]", "", text)


def signature(name: str, function: Any, *, skip: int = 0) -> str:
    """The call with its defaults and result, without the types of its arguments."""
    whole, parts = inspect.signature(function), []
    for option in list(whole.parameters.values())[skip:]:
        if option.kind is option.KEYWORD_ONLY and not any(p.startswith("*") for p in parts):
            parts.append("*")
        if inspect.isclass(option.default) and option.default is not option.empty:
            parts.append(f"{option.name}={option.default.__name__}")
        else:
            parts.append(str(option.replace(annotation=option.empty)))
    result = whole.return_annotation
    arrow = "" if result in (whole.empty, None, Any) else f" -> {type_name(result)}"
    return f"{name}({', '.join(parts)}){arrow}"


def prose(docstring: str | None) -> str:
    text = re.sub(r"\n-{3,}$", ":", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    pieces = text.split("`")
    pieces[::2] = [re.sub(r"[<*]", r"\\\g<0>", piece) for piece in pieces[::2]]
    lines = [""]
    for line in "`".join(pieces).splitlines():
        item = ITEM.match(line)
        if item and lines[-1][-1:] in ("", ".", ":"):
            names = re.sub(r"\b[a-z]\w*", r"`\g<0>`", item[1])
            line = f"- {names}: {line[item.end() :]}"
        lines.append(re.sub("^ +", "  ", line))
    return "\n".join(lines[1:])


def link(title: str) -> str:
    anchor = title.lower().replace(".", "").replace(" ", "-")
    return f"[{title.removesuffix(' object')}](#{anchor})"


def member_entry(kind: type, name: str, member: Any) -> str:
    head = f"{kind.__name__}.{name}" if isinstance(member, classmethod | staticmethod) else name
    if not is_property(member):
        head = signature(head, function_of(member), skip=not isinstance(member, staticmethod))
    return f"- **`{head}`**\\\n" + textwrap.indent(prose(member_docstring(kind, name)), "  ")


def entry(title: str, value: Any, homes: dict[Any, str], is_record: bool = False) -> Iterator[str]:
    """The paragraphs on one name. `homes` tells where each method was first described."""
    yield f"### {title}"
    if not is_record:
        call = textwrap.fill(signature(title, value), 96, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    if has_docstring(value):
        yield prose(value.__doc__)
    if is_record and fields(value):
        listed = (f"`{name}: {type_name(hint)}`" for name, hint in fields(value).items())
        yield f"Fields: {', '.join(listed)}."
    own, elsewhere = [], {}
    for name, member in members(value).items():
        if (home := homes.setdefault(member, title)) == title:
            own.append(member_entry(value, name, member))
        else:
            elsewhere.setdefault(home, []).append(f"`{name}`")
    if own:
        yield from ("Methods and properties:", *own)
    for home, names in elsewhere.items():
        yield f"As in {link(home)}: {', '.join(names)}."


def api_page() -> Iterator[str]:
    public = public_names()
    sections: dict[str, dict[str, Any]] = {title: {} for title in SECTIONS.values()}
    for name, value in public.items():
        sections[SECTIONS[sv._HOMES.get(name, name).split(".")[0]]][name] = value
    sections["Results"] = {f"{k.__name__} object": k for k in records(list(public.values()))}
    rows = [f"| {title} | {', '.join(map(link, names))} |" for title, names in sections.items()]
    yield from ("# API reference", NOTICE, API_INTRODUCTION)
    yield "\n".join(["| Subject | Names |", "|---|---|", *rows])
    yield f"## {SHARED_TITLE}"
    shared = {name: members(Transformer)[name] for name in SHARED_METHODS}
    yield from (member_entry(Transformer, name, member) for name, member in shared.items())
    homes = dict.fromkeys(shared.values(), SHARED_TITLE)
    for title, names in sections.items():
        yield f"## {title}"
        if title == "Results":
            yield "Methods return these, and a `callback` gets a `Step`."
        for name, value in names.items():
            yield from entry(name, value, homes, is_record=name not in public)


def argument_label(action: argparse.Action) -> str:
    value = action.metavar or action.dest.upper()
    if action.choices:
        value = "{" + ",".join(action.choices) + "}"
    value = value.upper() if not action.option_strings else value
    value = {0: "", "?": f"[{value}]", "+": f"{value}...", "*": f"[{value}...]"}.get(
        action.nargs, value
    )
    return f"{', '.join(action.option_strings)} {value}".strip()


def commands_page() -> Iterator[str]:
    yield from ("# Command line", NOTICE, COMMANDS_INTRODUCTION)
    for name, summary in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        import_module(f"semvec_fast.cli.{name.replace('-', '_')}").add_arguments(parser)
        yield from (f"## semvec {name}", f"{summary[0].upper()}{summary[1:]}.")
        positional, optional, *groups = parser._action_groups
        tables = [("argument", "", positional._group_actions + optional._group_actions)]
        tables += [(group.title, group.description, group._group_actions) for group in groups]
        for title, description, actions in tables:
            rows = [f"| {title[0].upper()}{title[1:]} | Meaning |", "|---|---|"]
            for action in actions:
                meaning = ((action.help or "") % vars(action)).replace("|", r"\|")
                required = " (required)" if action.required and action.option_strings else ""
                rows.append(f"| `{argument_label(action)}`{required} | {meaning} |")
            yield from filter(None, [description, "\n".join(rows)])


def undocumented() -> Iterator[str]:
    """Public names that neither have a docstring nor are named in their class's."""
    public = list(public_names().values())
    for value in public + records(public):
        if not has_docstring(value):
            yield value.__name__
        for name in members(value, documented=False):
            if not any(f"`{name}`" in (base.__doc__ or "") for base in value.__mro__):
                yield f"{value.__name__}.{name}"


def pages() -> dict[Path, str]:
    made = {"api.md": api_page(), "command-line.md": commands_page()}
    return {Path(__file__).with_name(name): "\n\n".join(made[name]) + "\n" for name in made}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
    if missing := list(undocumented()):
        print("No docstring:", *missing, file=sys.stderr)
