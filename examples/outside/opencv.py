"""OpenCV's DNN module as a backend. opencv.toml says which of its errors are refusals."""

from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np


def prepare(model: Any, device: str) -> Any:
    data = np.frombuffer(model.SerializeToString(), np.uint8)
    net = cv2.dnn.readNetFromONNX(data, cv2.dnn.ENGINE_NEW)
    if net.empty():
        raise NotImplementedError("the parser has refused the model")

    def run(inputs: list[Any]) -> Any:
        for value, x in zip(model.graph.input, inputs):
            net.setInput(cv2.Mat(x, wrap_channels=False), value.name)
        return list(net.forward([value.name for value in model.graph.output]))

    return SimpleNamespace(run=run)
