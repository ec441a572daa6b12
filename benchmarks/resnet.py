"""The speed baseline: the body of a ResNet-50 (He et al. 2016) on ONNX Runtime.

DeepLabCut's default network is this plus a head and decoding, so it is slower still. The weights
are random, which does not change the speed.
"""

import time

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


def resnet50(width, height):
    rng = np.random.default_rng(0)
    nodes, weights = [], []

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weight(values):
        weights.append(numpy_helper.from_array(values.astype(np.float32), f"w{len(weights)}"))
        return weights[-1].name

    def conv(x, inputs, outputs, size, stride=1):
        kernel = weight(rng.normal(0, (inputs * size**2) ** -0.5, (outputs, inputs, size, size)))
        bias = weight(rng.normal(0, 0.1, outputs))
        return node("Conv", x, kernel, bias, strides=[stride] * 2, pads=[size // 2] * 4)

    x = node("Relu", conv("image", 3, 64, 7, 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for inner, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and inner > 64 else 1
            y = node("Relu", conv(x, channels, inner, 1))
            y = conv(node("Relu", conv(y, inner, inner, 3, stride)), inner, 4 * inner, 1)
            shortcut = x if block else conv(x, channels, 4 * inner, 1, stride)
            x, channels = node("Relu", node("Add", y, shortcut)), 4 * inner
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, height, width])
    result = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "resnet50", [image], [result], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def frames_per_second(width, height, seconds=4):
    """On every core, with the frames already in memory."""
    session = onnxruntime.InferenceSession(resnet50(width, height).SerializeToString())
    feed = {"image": np.random.default_rng(0).random((1, 3, height, width), np.float32)}
    for _ in range(3):
        session.run(None, feed)
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        session.run(None, feed)
        count += 1
    return count / elapsed
