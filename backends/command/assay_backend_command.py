"""Serves a Python module that has ONNX's backend interface to Assay's `command` backend.

    python -u assay_backend_command.py MODULE[.attribute]|FILE.py[.attribute] [KEY=VALUE]...

It speaks protocol 1 of docs/backends/command.md, and needs Python 3.9, numpy and onnx.
"""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import importlib
import importlib.util
import json
import os
import re
import runpy
import struct
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, BinaryIO, NamedTuple

try:
    import numpy
    import onnx
    import onnx.helper
    import onnx.numpy_helper
except ImportError as lack:
    sys.exit(f"{sys.executable}: {lack}; choose a Python with :interpreter=PATH or ASSAY_PYTHON")

PROTOCOL = 1
REQUEST_DESCRIPTOR = 3
REPLY_DESCRIPTOR = 4
STRING_SIZE = struct.Struct("<Q")
LONGEST_HEADLINE = 500
CODE_LOG = "ASSAY_CODE_LOG"
DIGEST_SCRIPT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "assay_code_digest.py")

# NumPy keeps up to 7 freed buffers of each size below 1,024 bytes, and hands them out again.
NUMPY_CACHE_DEPTH = 7
NUMPY_CACHED_BYTES = 1024

# By the name of the class or of a base, since their modules may be absent. ONNX's
# BackendIsNotSupposedToImplementIt is a SkipTest, and the last two are pytest's and ONNX Runtime's.
UNSUPPORTED = {"NotImplementedError", "SkipTest", "Skipped", "NotImplemented"}


class Field(NamedTuple):
    name: str
    numbers: Sequence[int] = ()
    data: bytes = b""

    @property
    def text(self) -> str:
        return decode(self.data)


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_message(stream: BinaryIO) -> list[Field]:
    """Empty once Assay has no more requests."""
    fields: list[Field] = []
    head = b""
    while byte := stream.read(1):
        if byte != b":":
            head += byte
            continue
        name, *numbers, size = head.decode().split(" ")
        field = Field(name, [int(number) for number in numbers], stream.read(int(size)))
        head = stream.read(1).strip()
        if name == "end":
            return fields
        fields.append(field)
    return []


def write_message(stream: BinaryIO, fields: list[Field]) -> None:
    for name, numbers, data in [*fields, Field("end")]:
        stream.write(" ".join(map(str, [name, *numbers, len(data)])).encode() + b":")
        stream.write(data)
        stream.write(b"\n")
    stream.flush()


def tensor_proto(field: Field) -> onnx.TensorProto:
    tensor = onnx.TensorProto(data_type=field.numbers[0], dims=field.numbers[1:])
    if tensor.data_type != onnx.TensorProto.STRING:
        tensor.raw_data = field.data
        return tensor
    end = 0
    while end < len(field.data):
        start = end + STRING_SIZE.size
        end = start + STRING_SIZE.unpack_from(field.data, end)[0]
        tensor.string_data.append(field.data[start:end])
    return tensor


def is_plain(dtype: Any) -> bool:
    """Whether NumPy stores such elements as the protocol does.

    These skip ONNX's conversions, whose copies would count toward the backend's memory.
    """
    return bool(dtype.isbuiltin == 1 and dtype.kind in "biufc")


def array_of(field: Field) -> Any:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(field.numbers[0])
    if is_plain(dtype):
        # The field's own bytes must stay as they are, to show whether the backend wrote to these.
        array = numpy.frombuffer(field.data, dtype).reshape(field.numbers[1:]).copy()
        array.flags.writeable = False
        return array
    tensor = tensor_proto(field)
    if tensor.data_type != onnx.TensorProto.STRING:
        return onnx.numpy_helper.to_array(tensor)
    # to_array() would drop trailing NULs, and refuse what is not UTF-8.
    texts = [decode(text) for text in tensor.string_data]
    array = numpy.array(texts, dtype=object).reshape(tensor.dims)
    array.flags.writeable = False
    return array


def read_values(fields: list[Field]) -> Iterator[Any]:
    rest = iter(fields)
    for field in rest:
        if field.name == "tensor":
            yield array_of(field)
        elif field.name == "sequence":
            yield [array_of(next(rest)) for _ in range(field.numbers[0])]
        elif field.name == "none":
            yield None


def tensor_field(value: Any) -> Field:
    array = numpy.asarray(value)
    if is_plain(array.dtype):
        data_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        return Field("tensor", [data_type, *array.shape], array.tobytes())
    if array.dtype.kind not in "OSUT":
        native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
        tensor = onnx.numpy_helper.from_array(native)
        return Field("tensor", [tensor.data_type, *array.shape], tensor.raw_data)
    pieces = []
    for item in array.flat:
        if not isinstance(item, (str, bytes)):
            raise TypeError(f"an output holds a {type(item).__name__}, which no ONNX tensor does")
        text = encode(item) if isinstance(item, str) else item
        pieces += [STRING_SIZE.pack(len(text)), text]
    return Field("tensor", [onnx.TensorProto.STRING, *array.shape], b"".join(pieces))


def keys_and_values(mapping: Mapping[Any, Any]) -> list[Any]:
    """Assay holds a map as two tensors. ZipMap alone gives maps, and their values are float32."""
    keys = sorted(mapping)
    key_type = object if any(isinstance(key, str) for key in keys) else numpy.int64
    return [numpy.array(keys, key_type), numpy.array([mapping[key] for key in keys], numpy.float32)]


def value_fields(value: Any) -> list[Field]:
    if value is None:
        return [Field("none")]
    if isinstance(value, (list, tuple)):
        if value and all(isinstance(item, Mapping) for item in value):
            value = [tensor for item in value for tensor in keys_and_values(item)]
        if any(isinstance(item, (list, tuple)) for item in value):
            raise TypeError("an output is a list of lists, but a sequence holds only tensors")
        return [Field("sequence", [len(value)]), *map(tensor_field, value)]
    return [tensor_field(value)]


def changed_inputs(request: list[Field], arrays: list[Any]) -> Iterator[Field]:
    """Native code can write even to a read-only array. `arrays` are those of the request."""
    sent = [field for field in request if field.name == "tensor"]
    for index, array in enumerate(arrays):
        if array.dtype == object:
            continue
        if sent[index].data.startswith(array.reshape(-1).view(numpy.uint8).data):
            continue
        # Elements of less than a byte travel packed.
        data = tensor_field(array).data
        if data != sent[index].data:
            yield Field("changed", [index], data)


def insert_weights(graph: onnx.GraphProto, weights: Mapping[str, Field]) -> None:
    for initializer in graph.initializer:
        name = initializer.name
        if initializer.data_location == onnx.TensorProto.EXTERNAL and name in weights:
            initializer.CopyFrom(tensor_proto(weights[name]))
            initializer.name = name


def callers_folders() -> list[str]:
    """A caller in Python has imported the tool already, and this must find the same copy."""
    prefix, folders = json.loads(os.environ.get("_ASSAY_CALLERS_PATH", '["", []]'))
    return list(folders) if prefix == sys.prefix else []


def import_file(path: str) -> ModuleType:
    sys.path[:0] = [os.path.dirname(os.path.abspath(path)), *callers_folders()]
    name = os.path.basename(path).removesuffix(".py")
    # A file called numpy.py, say, must not take the place of what is in use.
    spec = importlib.util.spec_from_file_location(f"_{name}" if name in sys.modules else name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"cannot import {path}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_longest(parts: list[str]) -> tuple[ModuleType, list[str]]:
    """Returns the innermost module that the dotted name leads through, and the rest of the name."""
    sys.path[:0] = [*callers_folders(), os.getcwd()]
    module = importlib.import_module(parts[0])
    for count in range(1, len(parts)):
        name = ".".join(parts[: count + 1])
        if not hasattr(module, "__path__") or importlib.util.find_spec(name) is None:
            return module, parts[count:]
        module = importlib.import_module(name)
    return module, []


def find_backend(name: str) -> tuple[Any, ModuleType]:
    """Returns it, and the module that it is from."""
    file = re.fullmatch(r"(.*\.py)((?:\.\w+)*)", name)
    if file and (os.path.exists(file[1]) or os.sep in name or not file[2]):
        module, attributes = import_file(file[1]), file[2].split(".")[1:]
    else:
        module, attributes = import_longest(name.split("."))
    backend = functools.reduce(getattr, attributes, module)
    if not hasattr(backend, "prepare") and not callable(backend):
        raise TypeError(f"{name} has no prepare(); name its backend, as in {name}.MyBackend")
    return backend, module


class Session:
    """Gives a class such as ReferenceEvaluator the run() of ONNX's BackendRep."""

    def __init__(self, make: Any, model: onnx.ModelProto, options: Mapping[str, Any]) -> None:
        graph = model.graph
        constants = {tensor.name for tensor in graph.initializer}
        constants |= {tensor.values.name for tensor in graph.sparse_initializer}
        self.names = [value.name for value in graph.input if value.name not in constants]
        self.session = make(model.SerializeToString(), **options)

    def run(self, inputs: list[Any]) -> Any:
        return self.session.run(None, {self.names[i]: value for i, value in enumerate(inputs)})


class Server:
    def __init__(self, name: str, arguments: list[str]) -> None:
        self.name = name
        self.arguments = arguments
        self.options: dict[str, Any] = {}
        self.backend: Any = None
        self.levels: list[int] = []
        self.prepared: Any = None
        self.output_names: list[str] = []
        self.map_inputs: list[int] = []
        # The sizes in bytes of the small inputs and outputs so far.
        self.small_sizes: set[int] = set()

    def forget_answers(self) -> None:
        """An output that the backend leaves unwritten must not hold an earlier run's answer."""
        for size in self.small_sizes:
            # These take every buffer of the size out of NumPy's cache, and leave it overwritten.
            filler = numpy.full(size, 0x7B, numpy.uint8)
            list(map(numpy.ndarray.copy, [filler] * NUMPY_CACHE_DEPTH))

    def hook(self, name: str, default: Any, *arguments: Any) -> Any:
        function = getattr(self.backend, name, None)
        return default if function is None else function(*arguments, **self.options)

    def devices(self, chosen: str | None) -> Iterator[Field]:
        listed = self.hook("assay_devices", None) if chosen is None else None
        if listed is None:
            supports = getattr(self.backend, "supports_device", lambda _: True)
            candidates = ["CPU", "CUDA"] if chosen is None else [chosen]
            listed = [{"name": name} for name in candidates if supports(name)][:1]
        if not listed:
            raise RuntimeError(f"it has no device {chosen or 'at all'}")
        for device in listed:
            numbers = [int(device.get("capacity", 0)), int(device.get("simulated", False))]
            yield Field("device", numbers, encode(device["name"]))

    def describe(self, _: list[Field]) -> Iterator[Field]:
        for argument in self.arguments:
            key, equals, value = argument.partition("=")
            if not equals:
                raise ValueError(f"the argument {argument!r} is not KEY=VALUE")
            self.options[key] = value
        device = self.options.pop("device", None)
        code_digest = runpy.run_path(DIGEST_SCRIPT)["code_digest"]
        known = set(sys.modules)
        restart_code_log()
        self.backend, module = find_backend(self.name)
        with code_log_paused():
            build = code_digest(module, set(sys.modules) - known, self.options.values())
        package = sys.modules.get(module.__name__.partition(".")[0])
        owners = [each for each in (self.backend, module, package) if hasattr(each, "__version__")]
        versions = [str(owner.__version__) for owner in owners[:1] if owner is not None]
        yield Field("protocol", [PROTOCOL])
        words = [os.path.basename(self.name), *versions, f"(build {build})"]
        yield Field("version", (), encode(" ".join(words)))
        yield Field("accepts", (), b"weight")
        yield Field("arithmetic", (), encode(self.hook("assay_arithmetic", "")))
        yield from self.devices(device)
        self.levels = sorted({int(level) for level in self.hook("assay_levels", [])})
        for level in self.levels:
            yield Field("level", [level])
        for level in self.levels or [0]:
            for name in self.hook("assay_passes", [], level):
                yield Field("pass", [level], encode(name))

    def compile(self, request: list[Field]) -> list[Field]:
        fields = {field.name: field for field in request}
        model = onnx.ModelProto.FromString(fields["model"].data)
        weights = {f.text: request[i + 1] for i, f in enumerate(request) if f.name == "weight"}
        insert_weights(model.graph, weights)
        self.output_names = [output.name for output in model.graph.output]
        weighted = {tensor.name for tensor in model.graph.initializer}
        fed = [each for each in model.graph.input if each.name not in weighted]
        self.map_inputs = [i for i, each in enumerate(fed) if each.type.HasField("map_type")]
        options = dict(self.options)
        if self.levels:
            options["level"] = fields["level"].numbers[0]
        if hasattr(self.backend, "assay_passes"):
            options["skip_passes"] = {field.text for field in request if field.name == "skip"}
        self.forget_answers()
        if not hasattr(self.backend, "prepare"):
            self.prepared = Session(self.backend, model, options)
            return []
        if hasattr(self.backend, "is_compatible") and not self.backend.is_compatible(model):
            raise NotImplementedError("is_compatible() says no")
        self.prepared = self.backend.prepare(model, fields["device"].text, **options)
        if self.prepared is None:
            raise TypeError("prepare() returned None")
        return []

    def run(self, request: list[Field]) -> Iterator[Field]:
        # Outputs may use the memory of inputs without keeping them alive, as ONNX Runtime's do.
        inputs = list(read_values(request))
        lists = [value if isinstance(value, list) else [value] for value in inputs]
        arrays = [array for each in lists for array in each if array is not None]
        for i in self.map_inputs:
            keys, values = (tensor.tolist() for tensor in inputs[i])
            inputs[i] = dict(zip(keys, values))
        self.forget_answers()
        outputs = self.prepared.run(inputs)
        if outputs is None:
            raise TypeError("run() returned None")
        if isinstance(outputs, Mapping):
            for name in self.output_names:
                if name not in outputs:
                    raise ValueError(f"run() returned no output {name!r}; it has {list(outputs)}")
            outputs = [outputs[name] for name in self.output_names]
        elif hasattr(outputs, "__array__"):
            outputs = [outputs]
        fields = [field for output in outputs for field in value_fields(output)]
        sizes = [len(field.data) for field in fields] + [array.nbytes for array in arrays]
        self.small_sizes.update(size for size in sizes if size < NUMPY_CACHED_BYTES)
        yield from fields
        yield from changed_inputs(request, arrays)

    def rewrite(self, request: list[Field]) -> list[Field]:
        """A function that returns None has changed the model in place."""
        (data,) = (field.data for field in request if field.name == "model")
        model = onnx.ModelProto.FromString(data)
        result = self.backend(model, **self.options)
        if not isinstance(result, (onnx.ModelProto, type(None))):
            raise TypeError(f"{self.name} returned a {type(result).__name__}, and no ModelProto")
        return [Field("model", (), (model if result is None else result).SerializeToString())]

    def release(self, _: list[Field]) -> list[Field]:
        self.prepared = None
        return []

    def answer(self, request: list[Field]) -> list[Field]:
        kind = request[0].name
        if kind not in ("describe", "compile", "run", "release", "rewrite"):
            return [Field("unsupported", (), encode(f"the request {kind}"))]
        try:
            return [Field("ok"), *getattr(self, kind)(request)]
        except SystemExit:
            raise
        except BaseException as error:
            return [complaint(error, brief=kind == "describe")]


def complaint(error: BaseException, brief: bool) -> Field:
    """Its first line can stand alone. A brief one has a place instead of a traceback."""
    first_line = str(error).strip().partition("\n")[0][:LONGEST_HEADLINE]
    text = type(error).__name__ + (f": {first_line}" if first_line else "")
    unsupported = any(base.__name__ in UNSUPPORTED for base in type(error).__mro__)
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    if brief or (unsupported and not first_line):
        places = [f for f in traceback.extract_tb(frames) if "importlib" not in f.filename]
        text += "".join(f" ({place.filename}:{place.lineno})" for place in places[-1:])
    elif unsupported:
        text += "".join(f"\n{line}" for line in str(error).strip().splitlines()[1:])
    elif frames is not None:
        text += "\n" + "".join(traceback.format_exception(type(error), error, frames))
    data = text.encode(errors="backslashreplace")
    return Field("unsupported" if unsupported else "error", (), data)


def restart_code_log() -> None:
    """What the adapter has loaded so far is no part of the backend. See code_log.h."""
    with contextlib.suppress(OSError, KeyError), open("/proc/self/maps", "rb") as maps:
        paths = {line[line.find(b"/") :] for line in maps if b"/" in line}
        with open(os.environ[CODE_LOG], "wb") as log:
            log.write(b"%d\n" % os.getpid() + b"".join(b"-" + path for path in paths))


@contextlib.contextmanager
def code_log_paused() -> Iterator[None]:
    """Reading a file in order to hash it is no use of its code."""
    os.unsetenv(CODE_LOG)
    try:
        yield
    finally:
        if CODE_LOG in os.environ:
            os.putenv(CODE_LOG, os.environ[CODE_LOG])


def main() -> None:
    faulthandler.enable()
    server = Server(sys.argv[1], sys.argv[2:])
    # A module that parses its command line must not find ours.
    del sys.argv[1:]
    for descriptor in (REQUEST_DESCRIPTOR, REPLY_DESCRIPTOR):
        os.set_inheritable(descriptor, False)
    with open(REQUEST_DESCRIPTOR, "rb") as requests, open(REPLY_DESCRIPTOR, "wb") as replies:
        while request := read_message(requests):
            write_message(replies, server.answer(request))


if __name__ == "__main__":
    main()
