"""The network in PyTorch: ResNet-18 up to its third stage (He et al. 2016), and a small head."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

IMAGENET_WEIGHTS = "timm/resnet18.a1_in1k"  # Wightman et al. 2021, Apache License 2.0
IMAGENET_REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
FEATURES = 64
FLOAT = onnx.TensorProto.FLOAT


class Block(nn.Module):
    """Two convolutions whose result is added to their input. The names are the weight file's."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return (change + self.downsample(x)).relu_()


class Network(nn.Module):
    """From (n, 1, rows, columns), both multiples of 16, to maps with one cell per 8 x 8 pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        self.detail = _convolution(128, FEATURES, 1)
        self.context = _convolution(256, FEATURES, 1)
        self.join = _convolution(FEATURES, FEATURES, 3)
        self.head = nn.Conv2d(FEATURES, 2, 1)
        nn.init.normal_(self.head.weight, std=0.03)
        self.head.bias = nn.Parameter(torch.full((2,), -4.0))  # nearly every cell is healthy

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        first = self.bn1(self.conv1(image))
        stage1 = self.layer1(functional.max_pool2d(first, 3, 2, 1).relu_())
        stage2 = self.layer2(stage1)
        stage3 = self.layer3(stage2)
        context = functional.interpolate(self.context(stage3), scale_factor=2.0)
        features = self.join((self.detail(stage2) + context).relu_()).relu_()
        return {
            "log-odds": self.head(features),
            "features": features,
            "first layer": first,
            "stage 1": stage1,
            "stage 2": stage2,
            "stage 3": stage3,
        }

    def freeze_early_layers(self) -> None:
        for layer in (self.conv1, self.bn1, self.layer1):
            layer.eval().requires_grad_(False)


def from_imagenet() -> Network:
    """A network whose three stages start from ImageNet. The three colours are summed to grey."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    file = hf_hub_download(IMAGENET_WEIGHTS, "model.safetensors", revision=IMAGENET_REVISION)
    weights, network = load_file(file), Network()
    weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)
    network.load_state_dict({k: weights.get(k, v) for k, v in network.state_dict().items()})
    return network


def _convolution(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def export(network: Network, path: Path) -> None:
    """Write the ONNX file that `cadlib.cnn.load_network` reads, with weights at half precision."""
    packed, sides = io.BytesIO(), {2: "rows", 3: "columns"}
    with warnings.catch_warnings():  # the newer exporter would need one more dependency
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 1, 32, 32),),
            packed,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=list(network(torch.zeros(1, 1, 32, 32))),
            dynamic_axes={"image": sides},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(packed.getvalue())
    graph = model.graph
    for weights in graph.initializer:
        name, values = weights.name, numpy_helper.to_array(weights)
        weights.CopyFrom(numpy_helper.from_array(values.astype("float16"), f"{name} half"))
        graph.node.insert(0, helper.make_node("Cast", [weights.name], [name], to=FLOAT))
    head = torch.column_stack([network.head.weight.flatten(1), network.head.bias]).half().float()
    for name, tensor in {"filters": network.conv1.weight, "head": head}.items():
        value = numpy_helper.from_array(tensor.detach().numpy())
        graph.node.append(helper.make_node("Constant", [], [name], value=value))
        graph.output.append(helper.make_tensor_value_info(name, FLOAT, value.dims))
    onnx.checker.check_model(model)
    onnx.save(model, path)
