"""Print docs/commands.md from the commands' own help. `make reference` stores it."""

from typer.main import get_command

from debate.cli import app

_INTRODUCTION = """<!-- Written by `make reference`. Edit the help in debate/cli, not this file. -->
# Command reference

Results go to standard output and progress to standard error.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed or not finished: a failed item, `--max-calls`, no score or no conclusion |
| 2 | A mistake in the arguments, a file or a key |
| 3 | A [gate](gates.md) failed, or too few answers were read to tell |
| 130 | Interrupted |
"""


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for own_name, own in getattr(command, "commands", {}).items():
        yield from sections(own, own_name, context)


if __name__ == "__main__":
    print("\n".join([_INTRODUCTION, *sections(get_command(app), "fairdebate")]), end="")
