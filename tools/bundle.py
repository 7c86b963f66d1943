#!/usr/bin/env python3
"""Makes Linux binaries independent of the conda environment that they were built in.

Copies the libraries that they need from there into one folder, under private names. Every symbol
of those gets a private name too. Otherwise the dynamic loader would mix them with another protobuf
or C++ library in the process, as it does for GNU-unique symbols whatever the file is called.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ENVIRONMENT = Path(sys.prefix).resolve()
SUFFIX = "_onnxfold"
# A process must have one unwinder, and every system's is new enough.
LEFT_TO_THE_SYSTEM = {"libgcc_s.so.1"}
# Packages that are compiled in, and so have no library here.
COMPILED_IN = {"cli11", "eigen", "inja", "nanobind", "nlohmann_json", "rapidjson"}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """Those in the environment, by the name under which they are needed."""
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", run("ldd", binary), re.MULTILINE)
    return {
        name: Path(path).resolve()
        for name, path in found
        if Path(path).resolve().is_relative_to(ENVIRONMENT) and name not in LEFT_TO_THE_SYSTEM
    }


def symbols_of(library: Path) -> set[str]:
    lines = run("nm", "--dynamic", "--defined-only", "--portability", library).splitlines()
    # Type A marks the name of a version.
    return {name.split("@")[0] for name, kind, *_ in map(str.split, lines) if kind != "A"}


def private_name(library: str) -> str:
    return library.replace(".so", SUFFIX + ".so", 1)


def relink(binary: Path, folder: Path, libraries: set[str], renaming: Path) -> None:
    run("patchelf", "--rename-dynamic-symbols", renaming, binary)
    for name in libraries.intersection(run("patchelf", "--print-needed", binary).split()):
        run("patchelf", "--replace-needed", name, private_name(name), binary)
    # An RPATH would also be searched for whatever ONNX Runtime needs, so this is a RUNPATH.
    run("patchelf", "--remove-rpath", binary)
    run("patchelf", "--set-rpath", "$ORIGIN/" + os.path.relpath(folder, binary.parent), binary)


def copy_licenses(libraries: set[Path], folder: Path) -> None:
    """Names each package's licence, and adds the texts that conda has."""
    files = {str(library.relative_to(ENVIRONMENT)) for library in libraries}
    for record in (ENVIRONMENT / "conda-meta").glob("*.json"):
        package = json.loads(record.read_bytes())
        if package["name"] not in COMPILED_IN and files.isdisjoint(package["files"]):
            continue
        into = folder / package["name"]
        into.mkdir(parents=True, exist_ok=True)
        (into / "SUMMARY").write_text("{name} {version}: {license}\n".format_map(package))
        texts = [ENVIRONMENT / f for f in package["files"] if f.startswith("share/licenses/")]
        texts += Path(package["link"]["source"], "info/licenses").rglob("*")
        for text in filter(Path.is_file, texts):
            shutil.copy(text, into)


def bundle(binaries: list[Path], folder: Path) -> None:
    libraries = {name: path for each in binaries for name, path in libraries_of(each).items()}
    folder.mkdir(parents=True, exist_ok=True)
    copies = [folder / private_name(name) for name in libraries]
    for original, copy in zip(libraries.values(), copies, strict=True):
        run("strip", "--strip-unneeded", "-o", copy, original)
        run("patchelf", "--set-soname", copy.name, copy)
    with tempfile.NamedTemporaryFile("w") as renaming:
        symbols = set().union(*map(symbols_of, libraries.values()))
        renaming.writelines(f"{symbol} {symbol}{SUFFIX}\n" for symbol in symbols)
        renaming.flush()
        for binary in copies + binaries:
            relink(binary, folder, set(libraries), Path(renaming.name))
    copy_licenses(set(libraries.values()), folder / "licenses")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the libraries go")
    parser.add_argument("binaries", type=Path, nargs="+", help="changed in place")
    arguments = parser.parse_args()
    bundle(arguments.binaries, arguments.folder)
