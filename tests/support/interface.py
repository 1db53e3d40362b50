"""Everything that an outside program may rely on, a line each.

At a release, add the new lines to the recorded list: PYTHONPATH=tests python -m support.interface
"""

import dataclasses
import inspect
import tempfile
import typing
from pathlib import Path

import click

import dataworth as dw
from dataworth import testing
from support.campaigns import curve_up_to, table
from support.commands import run_json
from support.curves import PRICE_FLAGS, repeated_curve
from support.usage import commands_under

RECORDED = Path(__file__).parents[1] / "promises" / "released_interface.txt"


def python_lines():
    for module in (dw, dw.analyses, testing):
        for name in module.__all__:
            yield from _described(f"{module.__name__}.{name}", getattr(module, name))


def command_lines():
    for path, command in commands_under():
        words = " ".join(["dataworth", *path])
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield f"command {words}"
        yield from (f"command {words} argument {place}" for place, _ in enumerate(arguments, 1))
        for option in command.params:
            if isinstance(option, click.Option):
                repeats = [" (repeated)"] * option.multiple
                for flag in (*option.opts, *option.secondary_opts):
                    yield from (f"command {words} {flag}{suffix}" for suffix in ["", *repeats])
                    choices = getattr(option.type, "choices", ())
                    yield from (f"command {words} {flag} {choice}" for choice in choices)


def json_lines(folder):
    for label, arguments in _commands_with_json(folder):
        yield from (f"json {label}: {path}" for path in _field_paths(run_json(*arguments)))
    for offer in run_json("plugins")["offers"]:
        if offer["from"] == "dataworth":
            yield f"built-in {offer['kind']} {offer['name']}"


def _described(name, thing):
    yield f"python {name}"
    if inspect.isclass(thing):
        yield from (f"python {name} is a {base.__name__}" for base in _public_bases(thing))
        if not issubclass(thing, Exception):
            yield from _members(name, thing)
    elif inspect.isfunction(thing) or inspect.ismethod(thing):
        yield from _arguments(name, thing)


def _public_bases(cls):
    return [base for base in cls.__mro__[1:-1] if base.__module__ == "builtins" or hasattr(dw, base.__name__)]


def _members(name, cls):
    if not getattr(cls, "_is_protocol", False) and not inspect.isabstract(cls):
        yield from _arguments(name, cls)
    fields = [each.name for each in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    for member in {*fields, *dir(cls)} - set(dir(tuple)):
        if not member.startswith("_"):
            method = getattr(cls, member, None)
            yield from _described(f"{name}.{member}", method if inspect.isroutine(method) else None)


def _arguments(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind is each.VAR_KEYWORD:
            yield from (f"python {name}({key}=)" for key in _unpacked_keys(each.annotation, function))
            continue
        yield f"python {name}({each.name}=)"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"python {name}({each.name} at {place})"
    required = [
        each.name for each in parameters if each.default is each.empty and each.kind < each.VAR_KEYWORD
    ]
    yield f"python {name} requires ({', '.join(sorted(required))})"


def _unpacked_keys(annotation, function):
    annotation = eval(annotation, function.__globals__) if isinstance(annotation, str) else annotation
    if typing.get_origin(annotation) is not typing.Unpack:
        return ["**"]
    return typing.get_args(annotation)[0].__annotations__


def _commands_with_json(folder):
    """Between them, they fill every field that can be null."""
    rows, curve, later, ledger = (folder / name for name in ("rows.csv", "a.csv", "b.csv", "ledger.db"))
    table(120).write_csv(rows)
    repeated_curve().save(curve)
    curve_up_to(4000).replace(eval_rows=50).save(later)  # So few test rows that its plan has a warning.
    source, goal = ["--curve", curve], ["--goal-error", "0.14"]
    learners = [rows, "--target", "label", "--learner", "tree", "--learner", "naive-bayes", "--repeats", 1]
    yield "plan", ["plan", *source, *PRICE_FLAGS, "--owned", 400]
    yield "plan", ["plan", *source, *PRICE_FLAGS, *goal]
    yield "plan of several learners", ["plan", *learners, *PRICE_FLAGS]
    yield "forecast", ["forecast", *source, *goal, "--family", "exponential"]
    yield "compare", ["compare", *source, "--cost-ratios", 100]
    for name in dw.analyses.__all__:
        quick = ["--cost-ratios", 100] if name == "schedule_paths" else []
        yield f"analyse {name}", ["analyse", name, *source, *quick]
    yield "plugins", ["plugins"]
    for step in (
        ["start", *source, *PRICE_FLAGS, "--budget", 1e6],
        ["next"],
        ["status"],
        ["add", "--owned", 900],
        ["withdraw", "--delivery", 1],
        ["add", "--curve", later, "--final"],
        ["change", "--goal-error", "0.12"],
        ["next"],
        ["close"],
        ["history"],
    ):
        yield f"campaign {step[0]}", ["campaign", step[0], ledger, *step[1:]]


def _field_paths(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _field_paths(item, f"{prefix.removesuffix('.')}[].")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _field_paths(item, f"{prefix}{key}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = {*python_lines(), *command_lines(), *json_lines(Path(scratch))}
    lines = {line for line in lines if not line.endswith("(**=)")}
    RECORDED.write_text("".join(f"{line}\n" for line in sorted(lines | {*RECORDED.read_text().splitlines()})))
