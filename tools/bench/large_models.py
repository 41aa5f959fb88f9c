"""Exports BERT-base and a float16 Llama of 1.1 billion weights, as cases with inputs.

Each also comes at a tenth of its size. The weights are random, with PyTorch's usual spread.
"""

import logging
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        return self.network(input_ids=input_ids, attention_mask=attention_mask)[0]


def bert(layers: int, words: int) -> tuple[Any, int]:
    config = transformers.BertConfig(
        vocab_size=words, num_hidden_layers=layers, attn_implementation="eager"
    )
    return transformers.BertModel(config, add_pooling_layer=False), 32


def llama(layers: int, words: int) -> tuple[Any, int]:
    config = transformers.LlamaConfig(
        vocab_size=words,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=4,
        use_cache=False,
        attn_implementation="eager",
    )
    return transformers.LlamaForCausalLM(config).half(), 16


# Each returns a network and its number of tokens.
MODELS: dict[str, Callable[[], tuple[Any, int]]] = {
    "bert_tenth": partial(bert, 1, 4500),
    "bert": partial(bert, 12, 30522),
    "llama_tenth": partial(llama, 2, 5300),
    "llama": partial(llama, 22, 32000),
}


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    network, tokens = MODELS[name]()
    inputs = {
        "input_ids": torch.randint(1, network.config.vocab_size, (1, tokens)),
        "attention_mask": torch.ones(1, tokens, dtype=torch.int64),
    }
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    for index, (key, x) in enumerate(inputs.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(x.numpy(), key), data / f"input_{index}.pb")
    # Beyond 2 GB, this gives each weight a file of its own. Smaller models have them inside.
    torch.onnx.export(
        FirstOutput(network).eval(),
        tuple(inputs.values()),
        str(folder / "model.onnx"),
        input_names=list(inputs),
        output_names=["output"],
        dynamic_axes={key: {0: "batch", 1: "sequence"} for key in [*inputs, "output"]},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    # The tracer gives pages of advice that does not apply.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    for model in sys.argv[2:]:
        export(model, Path(sys.argv[1]) / model)
