"""The options that steer a run, as they are typed."""

import subprocess

import onnx.parser
import pytest

import command

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 13]>
    g (float[2] x) => (float[2] y) <float[2] c = {1, 2}> {
        a = Identity(x)  b = Relu(a)  w = Cos(c)  y = Mul(b, w)
    }""")


def operators(*options):
    return sorted(node.op_type for node in command.optimize(MODEL, *options).graph.node)


def test_onnxruntime_folds_what_has_no_kernel():
    assert operators() == ["Mul", "Relu"]


def test_rules_are_chosen_by_lists_and_globs():
    assert operators("--skip", "fold-*,remove-identity") == ["Cos", "Identity", "Mul", "Relu"]
    assert operators("--only", "remove-identity") == ["Cos", "Mul", "Relu"]


def test_the_graph_is_cut_at_named_values():
    assert operators("--inputs", "a", "--outputs", "b") == ["Relu"]


@pytest.mark.parametrize("option", ["--skip=no", "--keep=no", "--outputs=no", "--opset=99"])
def test_an_unknown_name_is_bad_usage(option):
    with pytest.raises(command.CommandError) as failure:
        operators(option)
    assert failure.value.status == 2


@pytest.mark.parametrize(
    ("flags", "entry"), [([], " fold-constants "), (["--markdown"], "| `fold-")]
)
def test_rules_are_listed(flags, entry):
    assert entry in subprocess.check_output([command.ONNXFOLD, "rules", *flags], text=True)


def test_the_table_of_rules_in_the_docs_is_current():
    table = subprocess.check_output([command.ONNXFOLD, "rules", "--markdown"], text=True)
    assert table in (command.REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
