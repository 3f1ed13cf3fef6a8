import shlex

import pytest
import typer

from streamsal.cli.app import COMMANDS, build_app
from streamsal.cli.contents import examples


def test_every_command_is_listed_with_its_whole_summary(cli):
    listed = cli("--help").stdout
    assert all(f"\n  {name} " in listed for name in COMMANDS)
    assert "...\n" not in listed.partition("\n")[2] + cli("evaluate").stdout.partition("\n")[2]


@pytest.mark.parametrize("name", [name for name in COMMANDS if examples(name)])
def test_the_examples_parse(name):
    command = typer.main.get_command(build_app([name])).commands[name]
    for line in command.epilog.splitlines()[2:]:
        arguments = shlex.split(line.partition(" > ")[0])[2:]
        assert arguments[0].rstrip("/") in str(command.make_context(name, arguments).params)
