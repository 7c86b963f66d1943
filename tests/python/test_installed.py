"""The installed package after it has been moved, with the examples as its users."""

import json
import re
import sys

import pytest

from built import BUILD, RETINANET, run
from command import REPOSITORY

EXAMPLES = REPOSITORY / "examples"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", first / "here")
    return (first / "here").rename(first / "moved elsewhere")


def build(source, folder, *prefixes):
    search = ";".join(map(str, prefixes))
    run("cmake", "-S", source, "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={search}")
    run("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="module")
def examples(prefix):
    return build(EXAMPLES, prefix.parent / "examples", prefix, sys.prefix)


def test_the_command_runs(prefix):
    assert run(prefix / "bin/onnxfold", "--version").startswith("onnxfold ")


def test_the_package_names_no_place_of_its_build(prefix):
    for file in prefix.glob("lib*/cmake/onnxfold/*"):
        assert str(REPOSITORY) not in file.read_text()


def test_the_loader(examples):
    image = RETINANET.parent / "test_data_set_1/input_0.pb"
    assert re.match(
        r"boxes: [1-9]\d* valid rows of \d+", run(examples / "loader", RETINANET, image)
    )


def test_the_custom_rule(examples):
    assert "y = acme.Silu (x)" in run(examples / "custom_rule")


def test_the_c_caller(examples, tmp_path):
    report = json.loads(run(examples / "c_caller", RETINANET, tmp_path / "static.onnx"))
    assert report["padded_outputs"]
    assert report["after"]["bytes"] == (tmp_path / "static.onnx").stat().st_size


def project(folder, language, components, source, library):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user {language})
        set(CMAKE_DISABLE_FIND_PACKAGE_Protobuf {"ON" if components else "OFF"})
        find_package(onnxfold CONFIG REQUIRED {components})
        add_executable(user "{source}")
        target_link_libraries(user {library})""")
    return folder


def test_c_needs_no_other_package(prefix, tmp_path):
    source = project(tmp_path, "C", "COMPONENTS c", EXAMPLES / "c_caller.c", "onnxfold::c")
    assert "libonnxfold_c.so" in run("ldd", build(source, tmp_path / "build", prefix) / "user")


def test_the_shared_library_serves_a_custom_rule(prefix, tmp_path):
    source = project(tmp_path, "CXX", "", EXAMPLES / "custom_rule.cc", "onnxfold::shared")
    assert "acme.Silu" in run(build(source, tmp_path / "build", prefix, sys.prefix) / "user")


def exports(library):
    return run("nm", "--dynamic", "--defined-only", "-j", library).splitlines()


def test_only_what_the_headers_declare_is_exported(prefix):
    headers = "".join(file.read_text() for file in prefix.glob("include/onnxfold/**/*.h"))
    in_c = set(re.findall(r"\b(onnxfold_\w+)\(", headers))
    assert set(exports(next(prefix.glob("lib*/libonnxfold_c.so")))) == in_c
    declared = set(re.findall(r"\w+", headers))
    for symbol in set(exports(next(prefix.glob("lib*/libonnxfold.so")))) - in_c:
        # A mangled name gives the length of each part. An operator has none.
        name = re.match(r"_Z(?:T[ISV])?NK?8onnxfold(\d*)(.*)", symbol)
        assert name, symbol
        assert not name[1] or name[2][: int(name[1])] in declared, symbol
