"""Exports models in float32, float16 and int8, as cases with inputs and no outputs."""

import argparse
import copy
import logging
import tempfile
import warnings
from pathlib import Path

import architectures
import onnx
import torch
from onnxruntime import quantization

OPSET = 17
CALIBRATION_SAMPLES = 4


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, architecture):
        self.samples = [architecture.sample() for _ in range(CALIBRATION_SAMPLES)]

    def get_next(self):
        return {name: x.numpy() for name, x in self.samples.pop().items()} if self.samples else None


def start_case(folder, inputs):
    """Stores the inputs, and returns the path that the model belongs at."""
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    for index, (name, x) in enumerate(inputs.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(x.numpy(), name), data / f"input_{index}.pb")
    return folder / "model.onnx"


def trace(architecture, inputs, path, fold):
    axes = {0: "batch", 1: "sequence"} if architecture.is_language_model else {0: "batch"}
    torch.onnx.export(
        architecture.network,
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["output"],
        dynamic_axes=dict.fromkeys([*inputs, "output"], axes),
        opset_version=OPSET,
        do_constant_folding=fold,
        dynamo=False,
    )


def export(name, architecture, folder):
    inputs = architecture.sample()
    # Folding merges each batch normalisation into its convolution. Both forms are in use.
    fold = name not in ("mobilenet", "unet")
    trace(architecture, inputs, start_case(folder / f"{name}_float32", inputs), fold)

    halved = architecture._replace(network=copy.deepcopy(architecture.network).half())
    halves = {key: x.half() if x.is_floating_point() else x for key, x in inputs.items()}
    trace(halved, halves, start_case(folder / f"{name}_float16", halves), fold)

    # Without VNNI, ONNX Runtime saturates sums of uint8 times int8. Weights of 7 bits, or unsigned
    # ones, keep it correct on every CPU.
    with tempfile.TemporaryDirectory() as scratch:
        original = Path(scratch) / "model.onnx"
        trace(architecture, inputs, original, fold=True)
        quantization.quantize_static(
            original,
            start_case(folder / f"{name}_qdq_int8", inputs),
            Calibration(architecture),
            # An additive mask has a range that no scale can hold.
            op_types_to_quantize=["MatMul"] if architecture.is_language_model else None,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            per_channel=True,
            reduce_range=True,
        )
        quantization.quantize_dynamic(
            original,
            start_case(folder / f"{name}_dynamic_int8", inputs),
            weight_type=quantization.QuantType.QUInt8,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--full-size", action="store_true", help="MiniLM and ResNet-18 instead")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    # The tracer and the quantiser give pages of advice that does not apply.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    builders = architectures.FULL_SIZE if arguments.full_size else architectures.SMALL
    for name, build in builders.items():
        torch.manual_seed(0)
        export(name, build(), arguments.folder)


if __name__ == "__main__":
    main()
