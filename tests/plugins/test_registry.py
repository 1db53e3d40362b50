import os
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import dataworth as dw
from support.commands import run, run_json
from support.curves import PRICE_FLAGS, falling_curve

GOOD = """
import numpy as np, dataworth as dw
@dw.hookimpl
def dataworth_curve_families():
    return [dw.LinearizedFamily({name!r}, x=np.sqrt)]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package as pip would, for a registry that has not looked yet."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("dataworth.plugins.registry._registry", None)

    def install(name, source):
        module = f"{name}_{tmp_path.name}"
        (tmp_path / f"{module}.py").write_text(source)
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        # One entry-point name for all, which pluggy's own loader would load only once.
        (info / "entry_points.txt").write_text(f"[dataworth]\nplugin = {module}\n")

    return install


def offering(*families):
    return SimpleNamespace(dataworth_curve_families=dw.hookimpl(lambda: list(families)))


def owners():
    return {offer["name"]: offer["from"] for offer in run_json("plugins")["offers"]}


def test_built_ins_are_listed_as_dataworths():
    listed = owners()
    assert {listed[name] for name in ("tree", "forest", "power", "weiss-tian", "projective")} == {"dataworth"}


def test_a_separately_installed_family_is_used_by_plan(install, tmp_path):
    install("acme", GOOD.format(name="root").replace("np.sqrt", "lambda n: n**-0.5"))
    falling_curve().save(tmp_path / "curve.csv")
    command = [
        sys.executable,
        "-m",
        "dataworth",
        "plan",
        "--curve",
        tmp_path / "curve.csv",
        "--family",
        "root",
    ]
    prices = ["--example-cost", "1", "--error-cost", "1", "--predictions", "100000", "--rounds", "1"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*command, *prices], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"Buy {2154 - 800:,} more")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit(3)", "failed to load"),
        (GOOD.replace("curve_families", "curve_familes"), "Did you mean 'dataworth_curve_families'"),
        (GOOD.replace("@dw.hookimpl", ""), "Put @dataworth.hookimpl"),
        (GOOD.replace("families()", "families(extra)"), "extra"),
        (GOOD.replace("[dw.LinearizedFamily({name!r}, x=np.sqrt)]", "'text'"), "Return a list"),
        (GOOD.replace("return ", ""), "returned None"),
        (GOOD.replace("dw.LinearizedFamily({name!r}, x=np.sqrt)", "42"), "lists 42"),
        (GOOD.replace("return ", "return 1 / 0, "), "ZeroDivisionError"),
        (GOOD.replace("{name!r}", "'power'"), "belongs to dataworth"),
        (GOOD.replace("{name!r}", "'auto'"), "belongs to dataworth"),
        ("", "offers nothing"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_go_on(install, tmp_path, source, complaint):
    install("broken", source.format(name="broken-family"))
    install("sound", GOOD.format(name="sound-family"))
    falling_curve().save(tmp_path / "curve.csv")
    result = run("plan", "--curve", tmp_path / "curve.csv", "--family", "sound-family", *PRICE_FLAGS)
    assert result.exit_code == 0
    assert [line for line in result.stderr.splitlines() if "broken (" in line and complaint in line]
    assert owners()["power"] == "dataworth"
    assert "broken-family" not in owners()


def test_a_name_that_two_packages_take_is_refused_naming_both(install):
    install("first", GOOD.format(name="same"))
    install("second", GOOD.format(name="same"))
    with pytest.warns(dw.PluginWarning, match="'same' of second .* belongs to first"):
        dw.forecast(falling_curve(), family="power")
    assert owners()["same"].startswith("first")


def test_a_setting_turns_installed_plugins_off(install, monkeypatch):
    install("acme", GOOD.format(name="root"))
    monkeypatch.setenv("DATAWORTH_NO_PLUGINS", "1")
    assert set(owners().values()) == {"dataworth"}


def test_register_and_unregister():
    plugin = offering(dw.LinearizedFamily("root", x=lambda n: n**-0.5))
    dw.register(plugin)
    assert dw.forecast(falling_curve(), family="root").error(10_000) == pytest.approx(0.12)
    dw.unregister(plugin)
    with pytest.raises(dw.InputError, match="no family 'root'"):
        dw.forecast(falling_curve(), family="root")


@pytest.mark.parametrize("name", ["dataworth_lerners", "datawoth_learners", "Dataworth_learners"])
@pytest.mark.parametrize("marked", [True, False])
def test_register_names_the_hook_nearest_to_a_misspelt_one(name, marked):
    plugin = offering()
    setattr(plugin, name, dw.hookimpl(lambda: []) if marked else lambda: [])
    with pytest.warns(dw.PluginWarning, match=f"unknown hook '{name}'.* Did you mean 'dataworth_learners'"):
        dw.register(plugin)
    dw.unregister(plugin)


def test_an_option_that_a_plugin_fails_on_is_refused(request):
    @dataclass
    class Step:
        ratio: float = 2
        name = "step"

        def __post_init__(self):
            self.extra = self.ratio - 1

        def next_size(self, state):
            return None

    dw.register(plugin := SimpleNamespace(dataworth_schedules=dw.hookimpl(lambda: [Step()])))
    request.addfinalizer(lambda: dw.unregister(plugin))
    costs = dw.Costs(per_example=1, per_error=1, predictions=100)
    with pytest.raises(dw.InputError, match=r"step schedule rejected .*ratio='a'.*TypeError"):
        dw.plan(falling_curve(), costs, schedule="step(ratio='a')")


def test_registering_a_taken_name_adds_nothing():
    plugin = offering(dw.LinearizedFamily("fresh", x=np.sqrt), dw.LinearizedFamily("log", x=np.sqrt))
    with pytest.raises(dw.PluginError, match=r"'log' of mine .* belongs to dataworth"):
        dw.register(plugin, name="mine")
    assert "fresh" not in owners()
