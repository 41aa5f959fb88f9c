"""Real architectures with seeded random weights, and inputs that suit them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import transformers
from torch import nn
from torchvision.models import mobilenetv3, resnet18

NORMALISATIONS = (nn.LayerNorm, nn.BatchNorm2d)


class Architecture(NamedTuple):
    network: nn.Module
    # Draws a new set of inputs, by name.
    sample: Callable[[], dict[str, torch.Tensor]]
    is_language_model: bool = False


class FirstOutput(nn.Module):
    """Gives a model of transformers the positional inputs and the one output that export needs."""

    def __init__(self, net, *names):
        super().__init__()
        self.net, self.names = net, names

    def forward(self, *inputs):
        return self.net(**dict(zip(self.names, inputs, strict=True)))[0]


class UNet(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.down = nn.ModuleList([self.block(3, width), self.block(width, 2 * width)])
        self.bottom = self.block(2 * width, 4 * width)
        # ONNX Runtime truncates a bilinear Resize of uint8, so that would be a bug of its own.
        self.grow = nn.ModuleList(
            [nn.ConvTranspose2d(4 * width, 2 * width, 2, 2), nn.Upsample(None, 2, "nearest")]
        )
        self.up = nn.ModuleList([self.block(4 * width, 2 * width), self.block(3 * width, width)])
        self.head = nn.Conv2d(width, 2, 1)

    @staticmethod
    def block(inputs, outputs):
        layers = []
        for channels in (inputs, outputs):
            layers += [nn.Conv2d(channels, outputs, 3, 1, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
        return nn.Sequential(*layers)

    def forward(self, x):
        skips = []
        for block in self.down:
            skips.append(block(x))
            x = nn.functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([skips.pop(), grow(x)], 1))
        return self.head(x)


def randomise(network):
    """Fresh networks have biases of 0 and scales of 1, which would hide a bug that drops them."""
    for module in network.modules():
        if isinstance(module, NORMALISATIONS) or type(module).__name__.endswith("RMSNorm"):
            nn.init.uniform_(module.weight, 0.5, 1.5)
        elif isinstance(module, (nn.Linear, nn.Conv2d, nn.ConvTranspose2d)):
            nn.init.normal_(module.weight, std=module.weight[0].numel() ** -0.5)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)
        if getattr(module, "bias", None) is not None:
            nn.init.normal_(module.bias, std=0.2)


def language_model(net, batch, tokens, names):
    def sample():
        lengths = torch.randint(tokens // 2, tokens - 1, (batch, 1))
        mask = (torch.arange(tokens) < lengths).long()
        inputs = {
            "input_ids": torch.randint(1, net.config.vocab_size, (batch, tokens)) * mask,
            "attention_mask": mask,
            "token_type_ids": (torch.arange(tokens) >= lengths // 2) * mask,
        }
        return {name: inputs[name] for name in names}

    randomise(net)
    return Architecture(FirstOutput(net, *names).eval(), sample, is_language_model=True)


def image_model(network, side):
    def images(count):
        # Neighbouring pixels of a photograph are alike.
        coarse = torch.randn(count, 3, side // 4, side // 4)
        smooth = nn.functional.interpolate(coarse, size=side, mode="bilinear")
        return 1.4 * smooth + 0.2 * torch.randn_like(smooth)

    randomise(network)
    # One batch in training mode gives each batch normalisation the statistics of its real input.
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(images(8))
    return Architecture(network.eval(), lambda: {"image": images(1)})


def bert(layers=2, width=32, heads=4, words=128, batch=2, tokens=12):
    config = transformers.BertConfig(
        vocab_size=words,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        intermediate_size=4 * width,
        max_position_embeddings=4 * tokens,
        attn_implementation="eager",
    )
    net = transformers.BertModel(config, add_pooling_layer=False)
    return language_model(net, batch, tokens, ("input_ids", "attention_mask", "token_type_ids"))


def minilm():
    return bert(layers=6, width=384, heads=12, words=30522, batch=1, tokens=128)


def llama():
    config = transformers.LlamaConfig(
        vocab_size=96,
        hidden_size=32,
        intermediate_size=88,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
        attn_implementation="eager",
    )
    net = transformers.LlamaForCausalLM(config)
    return language_model(net, 2, 12, ("input_ids", "attention_mask"))


def resnet():
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 32], depths=[1, 2, 1], layer_type="basic"
    )
    config.num_labels = 10
    net = transformers.ResNetForImageClassification(config)
    return image_model(FirstOutput(net, "pixel_values"), 32)


def full_resnet18():
    return image_model(resnet18(), 224)


def mobilenet():
    block = mobilenetv3.InvertedResidualConfig
    blocks = [
        block(8, 3, 16, 8, False, "RE", 1, 1, 1),
        block(8, 3, 32, 16, False, "RE", 2, 1, 1),
        block(16, 5, 48, 16, True, "HS", 1, 1, 1),
    ]
    return image_model(mobilenetv3.MobileNetV3(blocks, 32, num_classes=10, dropout=0), 24)


def unet():
    return image_model(UNet(4), 16)


SMALL = {"bert": bert, "llama": llama, "resnet": resnet, "mobilenet": mobilenet, "unet": unet}
FULL_SIZE = {"minilm": minilm, "resnet18": full_resnet18}
