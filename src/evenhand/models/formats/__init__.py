"""Model files, and adapters for third-party libraries. A library is imported only for a model that needs it."""

import sys
from typing import Any

from evenhand.models.base import Model
from evenhand.models.formats.loading import load

__all__ = ["adapt", "load"]


def adapt(model: Any, device: str | None = None) -> Model | None:
    """An adapter for a third-party model, or None if the core's own adapters serve."""
    final = model.steps[-1][1] if _is(model, "sklearn.pipeline", "Pipeline") else model
    if _is(final, "xgboost", "XGBModel", "Booster") or _is(final, "lightgbm", "LGBMModel", "Booster"):
        from evenhand.models.formats.boosting import adapt_boosted

        return adapt_boosted(model, final)
    if _is(model, "keras", "Model"):
        from evenhand.models.formats.keras_models import adapt_keras

        return adapt_keras(model)
    if _is(model, "onnxruntime", "InferenceSession") or _is(model, "onnx", "ModelProto"):
        from evenhand.models.formats.onnx_models import adapt_onnx

        return adapt_onnx(model)
    is_exported_module = _is(model, "torch.fx", "GraphModule") and hasattr(model, "range_constraints")
    if is_exported_module or _is(model, "torch.jit", "ScriptModule") or _is(model, "torch.export", "ExportedProgram"):
        from evenhand.models.formats.captured import CapturedModel

        return CapturedModel(model, device)
    return None


def _is(model: Any, module: str, *classes: str) -> bool:
    """`isinstance` without the import: a library that is not loaded has no instances."""
    return isinstance(model, tuple(getattr(sys.modules.get(module), name, ()) for name in classes))
