"""Builds the wheel: the Python package, the binary, and the notices of all that is linked into it.

For pip it is a backend of PEP 517, which builds for this machine with its own C compiler. As a script,
`backend.py TARGET FOLDER` builds with zig for any machine of a kind, and leaves the wheel, the binary
and the notices in the folder.
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r'Version = "(.+)"', (ROOT / "version.go").read_text())[0]
NAME = f"ringfence-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.4
Name: ringfence
Version: {VERSION}
Summary: Audit a world model against the true simulator
License-Expression: Apache-2.0
License-File: LICENSE
License-File: NOTICE
Requires-Python: >=3.9
Provides-Extra: live
Requires-Dist: cloudpickle>=2.0; extra == "live"
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text(encoding="utf-8")}"""

PROGRAM = ["-tags", "netgo,osusergo", "./cmd/ringfence"]
LICENCE = re.compile(r"(licen[cs]e|copying|copyright|notice|patents)(?!.*\.go$)", re.IGNORECASE)


class Target(NamedTuple):
    system: str  # GOOS
    architecture: str  # GOARCH
    triple: str  # for zig
    platforms: str  # the wheel's tags


# Linked statically with musl, a binary runs on any Linux.
TARGETS = {
    "linux-amd64": Target("linux", "amd64", "x86_64-linux-musl", "manylinux2014_x86_64.musllinux_1_1_x86_64"),
    "linux-arm64": Target("linux", "arm64", "aarch64-linux-musl", "manylinux2014_aarch64.musllinux_1_1_aarch64"),
    "darwin-arm64": Target("darwin", "arm64", "aarch64-macos.12.0", "macosx_12_0_arm64"),
}


def output(*command: str, env: dict[str, str] | None = None) -> str:
    if not shutil.which(command[0]):
        sys.exit(f"building ringfence needs {command[0]} on the PATH; a wheel from a release needs nothing")
    return subprocess.run(command, cwd=ROOT, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def environment(target: Target | None) -> dict[str, str]:
    env = {**os.environ, "CGO_ENABLED": "1"}
    if target:
        env.update(GOOS=target.system, GOARCH=target.architecture, CC=f"zig cc -target {target.triple}")
    return env


def compile_binary(target: Target | None, binary: Path) -> None:
    with tempfile.TemporaryDirectory() as stubs:
        flags = "-s -w"
        if target and target.system == "darwin":
            write_stubs(Path(stubs))
            flags += f" -extldflags '-L{stubs} -F{stubs}'"
        elif target:
            flags += " -linkmode external -extldflags -static"
        options = ["-trimpath", "-buildvcs=false", "-ldflags", flags, "-o", str(binary)]
        output("go", "build", *options, *PROGRAM, env=environment(target))


def write_stubs(folder: Path) -> None:
    """List for the linker what Go imports from the libraries of macOS, in place of Apple's SDK."""
    source = Path(output("go", "env", "GOROOT"), "src")
    files = [*source.glob("crypto/x509/internal/macos/*.go"), *source.glob("internal/syscall/unix/*darwin.go")]
    text = "".join(file.read_text() for file in files)
    imports = re.findall(r'cgo_import_dynamic \S+ (\w+) "(.*(?:framework|libresolv).*)"', text)
    for library in {library for _, library in imports}:
        name = Path(library).name
        stub = folder / ("libresolv.tbd" if "libresolv" in name else f"{name}.framework/{name}.tbd")
        symbols = ", ".join(sorted({f"_{symbol}" for symbol, owner in imports if owner == library}))
        stub.parent.mkdir(exist_ok=True)
        stub.write_text(
            f"--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '{library}'\n"
            f"exports:\n  - targets: [ arm64-macos ]\n    symbols: [ {symbols} ]\n...\n"
        )


def notices(target: Target | None) -> str:
    """Return the licences of Go, of every module, of what those carry, and of the C library if it is linked in."""
    go = Path(output("go", "env", "GOROOT"))
    parts = {"Go": [ROOT / "packaging/licenses/go"]}  # not every installation of Go has it
    columns = "{{.ImportPath}}\t{{.Dir}}\t{{len .CgoFiles}}\t{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}\t."
    for line in output("go", "list", "-deps", "-f", columns, *PROGRAM, env=environment(target)).splitlines():
        package, folder, c_files, module, _ = line.split("\t")
        if not module and not package.startswith("vendor/"):
            continue
        top = Path(module or go / "src/vendor")
        folders = [p for p in (Path(folder), *Path(folder).parents) if p.is_relative_to(top)]
        name = Path(package.removesuffix(folder.removeprefix(str(top))))
        # C code includes files from anywhere in its module, as tree-sitter does Unicode's.
        files = top.rglob("*") if int(c_files) else (file for p in folders for file in p.iterdir())
        for file in files:
            if file.is_file() and LICENCE.match(file.name):
                parts[str(name / file.relative_to(top))] = [file]
    if target and target.system == "linux":
        zig = re.findall(r'lib_dir"?\s*[:=] "(.*)"', output("zig", "env"))[0]
        parts["musl, the C library"] = [ROOT / zig / "libc/musl/COPYRIGHT"]
    if target:
        parts["Zig's compiler runtime"] = [ROOT / "packaging/licenses/zig"]
    texts = {name: "\n".join(file.read_text(encoding="utf-8") for file in files) for name, files in parts.items()}
    return "".join(f"== {name}\n\n{texts[name]}\n\n" for name in sorted(texts))


def write_wheel(folder: Path, platforms: str, binary: Path, third_party: str) -> str:
    info, tags = f"{NAME}.dist-info", "".join(f"Tag: py3-none-{platform}\n" for platform in platforms.split("."))
    package = [file for file in sorted((ROOT / "python/ringfence").iterdir()) if file.is_file()]
    files = {
        **{f"ringfence/{file.name}": file.read_bytes() for file in package},
        f"{NAME}.data/scripts/ringfence": binary.read_bytes(),
        **{f"{info}/licenses/{name}": (ROOT / name).read_bytes() for name in ("LICENSE", "NOTICE")},
        f"{info}/licenses/THIRD-PARTY": third_party.encode(),
        f"{info}/METADATA": METADATA.encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: ringfence\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    record = [f"{name},sha256={digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    wheel = f"{NAME}-py3-none-{platforms}.whl"
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that a build can be reproduced
            entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    platform = re.sub(r"\W", "_", sysconfig.get_platform())
    if sys.platform == "darwin":  # Python's own tag may be universal, or name a minor version, which pip refuses
        platform = f"macosx_12_0_{os.uname().machine}"
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "ringfence")
        compile_binary(None, binary)
        return write_wheel(Path(wheel_directory), platform, binary, notices(None))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(path, "w:gz") as archive, tempfile.NamedTemporaryFile() as info:
        for name in output("git", "ls-files").splitlines():
            archive.add(ROOT / name, f"{NAME}/{name}")
        Path(info.name).write_text(METADATA, encoding="utf-8")
        archive.add(info.name, f"{NAME}/PKG-INFO")
    return path.name


def main(name: str, folder: Path) -> None:
    if name not in TARGETS:
        sys.exit(f"there is no target {name}, only {', '.join(TARGETS)}")
    target, binary = TARGETS[name], folder / "ringfence"
    output("zig", "version")
    compile_binary(target, binary)
    third_party = notices(target)
    (folder / "THIRD-PARTY").write_text(third_party, encoding="utf-8")
    write_wheel(folder, target.platforms, binary, third_party)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
