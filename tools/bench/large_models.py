"""Exports BERT-base and a Llama of 1.1 billion weights, as cases with inputs.

    large_models.py FOLDER NAME...

The weights are random, with the spread that Transformers gives them.
"""

import logging
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers

CACHED_TOKENS = 16
BLOCK_SIZE = 32


def export(run: Callable[..., Any], network: Any, inputs: dict[str, Any], path: Path) -> None:
    """Beyond 2 GB, each weight gets a file of its own. A smaller model has them inside."""
    module = torch.nn.Module()
    module.network, module.forward = network.eval(), run
    with torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            dynamic_axes={
                name: {0: "batch", 2: "past"} if x.dim() == 4 else {0: "batch", 1: f"{name}_length"}
                for name, x in inputs.items()
            },
            opset_version=17,
            dynamo=False,
        )


def start_case(network: Any, tokens: int, folder: Path, cache: dict[str, Any]) -> dict[str, Any]:
    """Stores the inputs, and returns them."""
    length = tokens + (CACHED_TOKENS if cache else 0)
    inputs = {
        "input_ids": torch.randint(1, network.config.vocab_size, (1, tokens)),
        "attention_mask": torch.ones(1, length, dtype=torch.int64),
        **cache,
    }
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    for index, (name, x) in enumerate(inputs.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(x.numpy(), name), data / f"input_{index}.pb")
    return inputs


def export_without_cache(network: Any, tokens: int, folder: Path) -> None:
    def run(ids: Any, mask: Any) -> Any:
        return network(input_ids=ids, attention_mask=mask, use_cache=False)[0]

    export(run, network, start_case(network, tokens, folder, {}), folder / "model.onnx")


def bert(layers: int, words: int, folder: Path) -> None:
    config = transformers.BertConfig(
        vocab_size=words, num_hidden_layers=layers, attn_implementation="eager"
    )
    export_without_cache(transformers.BertModel(config, add_pooling_layer=False), 32, folder)


def make_llama(layers: int, words: int) -> Any:
    config = transformers.LlamaConfig(
        vocab_size=words,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=4,
        attn_implementation="eager",
    )
    return transformers.LlamaForCausalLM(config)


def llama(layers: int, words: int, folder: Path) -> None:
    export_without_cache(make_llama(layers, words).half(), 16, folder)


def quantize_products(model: Any) -> None:
    """Turns each MatMul by a weight into a MatMulNBits, with a scale for each block."""
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            continue
        tensor = weights[node.input[1]]
        rows, columns = tensor.dims
        blocks = onnx.numpy_helper.to_array(tensor).T.reshape(columns, -1, BLOCK_SIZE)
        scales = np.abs(blocks).max(axis=2, keepdims=True) / 7
        steps = (np.rint(blocks / scales) + 8).astype(np.uint8)
        packed = steps[..., 0::2] | steps[..., 1::2] << 4
        tensor.CopyFrom(onnx.numpy_helper.from_array(packed, node.input[1]))
        node.input.append(f"{node.input[1]}_scales")
        model.graph.initializer.append(onnx.numpy_helper.from_array(scales[..., 0], node.input[2]))
        node.op_type, node.domain = "MatMulNBits", "com.microsoft"
        sizes = {"K": rows, "N": columns, "bits": 4, "block_size": BLOCK_SIZE}
        node.attribute.extend(onnx.helper.make_attribute(*size) for size in sizes.items())
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))


def decoding_step(layers: int, words: int, in_4_bits: bool, folder: Path) -> None:
    network = make_llama(layers, words)
    past = {
        f"past_key_values.{layer}.{part}": torch.randn(1, 4, CACHED_TOKENS, 64)
        for layer in range(layers)
        for part in ("key", "value")
    }

    def run(ids: Any, mask: Any, *tensors: Any) -> Any:
        cache = transformers.DynamicCache()
        for layer in range(layers):
            cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
        logits = network(input_ids=ids, attention_mask=mask, past_key_values=cache)[0]
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))

    inputs = start_case(network, 1, folder, past)
    if not in_4_bits:
        export(run, network, inputs, folder / "model.onnx")
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        export(run, network, inputs, Path(scratch) / "model.onnx")
        model = onnx.load(Path(scratch) / "model.onnx")
    quantize_products(model)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="model.onnx.data")


MODELS: dict[str, Callable[[Path], None]] = {
    "bert": partial(bert, 12, 30522),
    "bert_tenth": partial(bert, 1, 4500),
    "llama": partial(llama, 22, 32000),
    "llama_tenth": partial(llama, 2, 5300),
    "step": partial(decoding_step, 22, 32000, False),
    "step_tenth": partial(decoding_step, 2, 5300, False),
    "step_4_bits": partial(decoding_step, 22, 32000, True),
    "step_4_bits_tenth": partial(decoding_step, 2, 5300, True),
}

if __name__ == "__main__":
    # The tracer and the quantiser give pages of advice that does not apply.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    for model in sys.argv[2:]:
        torch.manual_seed(0)
        MODELS[model](Path(sys.argv[1]) / model)
