"""From a PyTorch module whose output size depends on the data to a static ONNX model."""

import numpy as np
import onnxruntime
import torch

import onnxfold


class KeepConfident(torch.nn.Module):
    """Scores each row, and keeps those above a threshold."""

    def __init__(self) -> None:
        super().__init__()
        self.score = torch.nn.Linear(8, 1)
        self.refine = torch.nn.Linear(8, 4)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.refine(rows[self.score(rows)[:, 0].sigmoid() > 0.5])


torch.manual_seed(0)
module = KeepConfident().eval()
exported = torch.onnx.export(module, (torch.randn(100, 8),), input_names=["rows"], verbose=False)

result = onnxfold.optimize(exported.model_proto, static=True)

session = onnxruntime.InferenceSession(result.serialized)
rows = torch.randn(100, 8)
padded = session.run(None, {"rows": rows.numpy()})
(kept,) = onnxfold.unpad(session, padded)

np.testing.assert_allclose(kept, module(rows).detach().numpy(), atol=1e-5)
print(f"{len(kept)} valid rows of {len(padded[0])}, equal to PyTorch's")
