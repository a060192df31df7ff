import json
import os
import subprocess
import sys
import zipfile
from importlib.metadata import version

from support import COMMAND, ROOT, SMALL_FLAGS


def test_the_wheel_carries_its_data_and_runs_outside_the_checkout(tmp_path, server):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    for folder in ("roles", "prompts", "datasets"):
        shipped = {file.name for file in (site / "debate/bundled" / folder).iterdir()}
        assert shipped == {file.name for file in (ROOT / folder).iterdir()}
    assert "debate.cli:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()

    def output(*command):
        return subprocess.check_output(
            command, env=os.environ | {"PYTHONPATH": str(site)}, text=True
        )

    assert output(sys.executable, "-c", "import debate; print(debate.__file__)").startswith(
        str(site)
    )
    printed = output(*COMMAND, "run", "tea", *server.flags, *SMALL_FLAGS, "--json", "--out", "r")
    assert json.loads(printed)["conclusion"]
    assert (tmp_path / "r/report.html").exists()


def test_the_command_tells_its_version(cli):
    assert cli("--version").out == f"fairdebate {version('fairdebate')}\n"


def test_the_install_makes_nothing_of_the_checkout_importable_but_the_package():
    code = (
        "import debate, importlib.util as u, sys; print(debate.__file__); "
        "found = [u.find_spec(n) for n in ('datasets', 'prompts', 'roles')]; "
        "print(*(s for s in found if s and sys.argv[1] in str(s)), end='')"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, ROOT], text=True)
    assert printed == f"{ROOT / 'debate/__init__.py'}\n"
