import onnx
import tvm
from protocol import serve
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx


def is_static(function):
    variables = []
    relax.analysis.post_order_visit(function, variables.append)
    types = [v.ty for v in variables if isinstance(v, relax.Var)]
    return all(
        t.shape is not None and all(isinstance(d, tvm.tirx.IntImm) for d in t.shape)
        for t in types
        if isinstance(t, relax.TensorType)
    )


def compile_model(path):
    module = relax.transform.DecomposeOpsForInference()(from_onnx(onnx.load(path)))
    machine = relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())

    def run(inputs):
        outputs = machine["main"](*map(tvm.runtime.tensor, inputs))
        return [o.numpy() for o in ([outputs] if hasattr(outputs, "numpy") else outputs)]

    return run, is_static(module["main"])


serve(compile_model)
