import openvino as ov
from protocol import serve


def bodies(operation):
    if operation.get_type_name() == "If":
        return [operation.get_then_body(), operation.get_else_body()]
    return [operation.get_function()] if hasattr(operation, "get_function") else []


def is_static(model):
    return all(
        all(port.get_partial_shape().is_static for port in operation.outputs())
        and all(map(is_static, bodies(operation)))
        for operation in model.get_ops()
    )


def compile_model(path):
    core = ov.Core()
    model = core.read_model(path)
    compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda inputs: compiled(inputs).to_tuple(), is_static(model)


serve(compile_model)
