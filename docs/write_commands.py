"""Print docs/commands.md from the commands' own help. `make reference` stores it."""

import textwrap
from collections import Counter

from typer.main import get_command

from debate.cli import app

_INTRODUCTION = """<!-- Written by `make reference`. Edit the help in debate/cli, not this file. -->
# Command reference

Flags that several commands take are explained once, under [shared flags](#shared-flags).
`fairdebate COMMAND --help` prints all of a command's flags.

Results go to standard output and progress to standard error.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed or not finished: a failed item, `--max-calls`, no score or no conclusion |
| 2 | A mistake in the arguments, a file or a key |
| 3 | A [gate](gates.md) failed, or too few answers were read to tell |
| 130 | Interrupted |
"""


def contexts(command, name, parent=None):
    """Yield the context of `command`, and those of the commands under it."""
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield context
    for own_name, own in getattr(command, "commands", {}).items():
        yield from contexts(own, own_name, context)


def rows(context, kind):
    """Return the name and help of each `argument` or `option` of a command."""
    params = [param for param in context.command.params if param.param_type_name == kind]
    return [row for param in params if (row := param.get_help_record(context))]


def listing(listed, context):
    formatter = context.make_formatter()
    formatter.write_dl(listed)
    return f"```text\n{formatter.getvalue()}```\n"


def name_of(flag):
    return flag[0].split()[0]


def sections():
    root, *others = contexts(get_command(app), "fairdebate")
    commands = [root, *(context for context in others if not hasattr(context.command, "commands"))]
    uses = Counter(flag for context in commands for flag in rows(context, "option"))
    # A flag's commonest help is the shared one. A command that words it otherwise lists it itself.
    shared = {name_of(flag): flag for flag, count in reversed(uses.most_common()) if count > 1}

    for context in commands:
        flags = rows(context, "option")
        yield f"## {context.command_path}\n\n{context.command.help}\n"
        own = [flag for flag in flags if flag not in shared.values()]
        if listed := rows(context, "argument") + own:
            yield listing(listed, root)
        if names := [f"`{name_of(flag)}`" for flag in flags if flag not in own]:
            yield textwrap.fill(f"Shared: {', '.join(names)}.", 100, break_on_hyphens=False) + "\n"
    yield "## Shared flags\n"
    yield listing(sorted(shared.values()), root)


if __name__ == "__main__":
    print("\n".join([_INTRODUCTION, *sections()]), end="")
