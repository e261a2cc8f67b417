"""Makes .venv if need be, and installs the project into it. Extras, such as `[test]`, are the argument.

It runs before anything is installed and on whatever Python there is, so it uses only old parts of the
standard library.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
VERSIONS = ("3.14", "3.13", "3.12", "3.11")  # a newer one would have pip compile the pinned packages


def program(name: str, system: str = os.name) -> Path:
    """Where the environment keeps one of its programs."""
    if system == "nt":
        return VENV / "Scripts" / f"{name}.exe"
    return VENV / "bin" / name


def pins(system: str, machine: str) -> "list[str]":
    """What tells pip which versions to take on such a machine."""
    if system == "Darwin" and machine == "x86_64":
        print(
            "The tested versions have no builds for Intel Macs, so the newest that do are taken. "
            "On Apple silicon, delete .venv and use a Python made for arm64.",
            file=sys.stderr,
        )
        return ["--only-binary", ":all:"]
    return ["--constraint", "constraints.txt"]


def find_python() -> "list[str]":
    """The command for a Python of a supported version: $PYTHON, this one, or another that is installed."""
    commands = [[os.environ.get("PYTHON") or sys.executable]]
    for version in VERSIONS:
        commands += [[f"python{version}"], ["py", f"-{version}"]]  # py is the launcher on Windows
    check = f"import sys; sys.exit('%d.%d' % sys.version_info[:2] not in {VERSIONS})"
    for command in commands:
        if shutil.which(command[0]) and _succeeds([*command, "-c", check], stderr=subprocess.DEVNULL):
            return command
    sys.exit(
        f"ClauseLens needs Python {VERSIONS[-1]} to {VERSIONS[0]}, for which its packages are built, and "
        f"this is {platform.python_version()}. Install one of those, or set PYTHON to its path."
    )


def prepare(extras: str = "") -> None:
    if not program("python").exists():
        _make_environment()
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes())
    stamp = VENV / f"installed{extras}"
    if not stamp.exists() or stamp.read_text() != wanted.hexdigest():
        _install(extras)
        stamp.write_text(wanted.hexdigest())


def _make_environment() -> None:
    if not _succeeds([*find_python(), "-m", "venv", str(VENV)]):
        shutil.rmtree(VENV, ignore_errors=True)
        sys.exit(f"Could not make {VENV}: the reason is above.")


def _install(extras: str) -> None:
    print("Installing ClauseLens into .venv; this takes a few minutes, once.", file=sys.stderr)
    pip = [str(program("python")), "-m", "pip", "install"]
    uv = [str(program("uv")), "pip", "install", "--python", str(VENV), "--compile-bytecode"]
    asked = [str(program("python")), "-c", "import platform; print(platform.machine())"]
    machine = subprocess.check_output(asked, text=True).strip()
    request = ["--quiet", *pins(platform.system(), machine), "--editable", f".{extras}"]
    # uv saves CI two minutes. Elsewhere pip installs, as uv ignores a mirror in pip's settings.
    if os.environ.get("CI") and _succeeds([*pip, "--quiet", "uv"]) and _succeeds([*uv, *request], cwd=ROOT):
        return
    if not _succeeds([*pip, *request], cwd=ROOT):
        sys.exit(
            "The installation failed: pip's reason is above. If it could reach its index, a package "
            f"may have no build for {platform.system()} on {machine} with this "
            f"Python. Delete .venv, and set PYTHON to a 64-bit Python {VERSIONS[-1]}."
        )


def _succeeds(command: "list[str]", cwd: "Path | None" = None, stderr: "int | None" = None) -> bool:
    return subprocess.call(command, cwd=cwd, stderr=stderr) == 0


if __name__ == "__main__":
    prepare(*sys.argv[1:])
