import onnx
import onnx2tf
from ai_edge_litert.interpreter import Interpreter
from protocol import serve


def compile_model(path):
    graph = onnx.load(path).graph
    names = [i.name for i in graph.input if i.name not in {t.name for t in graph.initializer}]
    onnx2tf.convert(
        input_onnx_file_path=str(path),
        output_folder_path=str(path.parent),
        keep_shape_absolutely_input_names=names,
        not_use_onnxsim=True,  # What is tested is our graph.
        verbosity="error",
    )
    interpreter = Interpreter(str(path.with_name("model_float32.tflite")))
    interpreter.allocate_tensors()

    def run(inputs):
        for port, value in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(
                port["index"], value.astype(port["dtype"]).reshape(port["shape"])
            )
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    tensors = interpreter.get_tensor_details()
    return run, all((tensor["shape_signature"] >= 0).all() for tensor in tensors)


serve(compile_model)
