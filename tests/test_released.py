"""A program that was written against a release keeps working."""

import inspect
import pkgutil
import re
from importlib import import_module

import pytest
from typer.main import get_command

from clauselens.moved import MOVED
from clauselens_cli.main import app
from clauselens_dashboard.app import create_app
from clauselens_server.settings import Settings


@pytest.fixture(scope="module", params=["eb580bd", "1a321b0"])
def released(shared, request):
    return (shared / "released" / f"{request.param}.txt").read_text().splitlines()


def matches(lines, pattern):
    found = [match.groups() for line in lines if (match := re.fullmatch(pattern, line))]
    assert found
    return found


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_gives_the_moved_module(old):
    assert import_module(old) is import_module(MOVED[old])


def test_every_name_imports(released):
    for (name,) in matches(released, r"([\w.]+)"):
        pkgutil.resolve_name(name)


def test_every_argument_keeps_its_name_and_position(released):
    for name, argument, position in matches(released, r"([\w.]+)\((\w+)(?:@(\d+))?\)"):
        parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
        assert argument in parameters, (name, argument)
        assert parameters[argument].kind != inspect.Parameter.POSITIONAL_ONLY, (name, argument)
        if position is not None and not argument.startswith("_"):  # pydantic orders its own
            assert list(parameters).index(argument) == int(position), (name, argument)
            assert parameters[argument].kind != inspect.Parameter.KEYWORD_ONLY, (name, argument)


def test_every_flag_is_taken(released):
    commands = get_command(app).commands
    for name, flag in matches(released, r"clauselens (\w+) (--[\w-]+)"):
        command = commands[name]
        options = command.get_params(command.context_class(command))
        assert any(flag in (*option.opts, *option.secondary_opts) for option in options), (name, flag)


def test_every_route_is_served(released, tmp_path):
    paths = create_app(Settings(home=tmp_path, warm_up=False)).openapi()["paths"]
    served = {(method, re.sub(r"{\w+}", "{}", path)) for path in paths for method in paths[path]}
    assert set(matches(released, r"(\w+) (/\S+)")) <= served
