"""Our readers and writers of TensorFlow's files, against TensorFlow's own."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, ROOT

tf = pytest.importorskip("tensorflow")

from google.protobuf import descriptor_pb2, text_format  # noqa: E402
from tensorflow.core.protobuf import (  # noqa: E402
    saved_model_pb2,
    tensor_bundle_pb2,
    trackable_object_graph_pb2,
)
from tensorflow.python.client import pywrap_tf_session  # noqa: E402

TYPES = ["bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def probe(*words, status=0):
    done = subprocess.run([BUILD / "bin/tensorflow-probe", *words], capture_output=True, timeout=60)
    assert done.returncode == status, done.stderr
    return done.stderr.decode() if status else done.stdout


def test_every_declared_field_and_enum_is_tensorflows():
    lines = [line.split() for line in probe("schema").decode().splitlines()]
    declared = {name: dict(each.split("=") for each in members) for name, *members in lines}
    checked = set()

    def check_type(ours, field):
        message = field.message_type
        if message and message.GetOptions().map_entry:
            for part, inner in zip(ours.split(">"), message.fields, strict=True):
                check_type(part, inner)
        elif message:
            check_message(ours, message)
        elif field.enum_type:
            checked.add(ours)
            values = field.enum_type.values_by_name
            assert declared[ours] == {name: str(values[name].number) for name in declared[ours]}
        else:
            theirs = descriptor_pb2.FieldDescriptorProto.Type.Name(field.type)[5:].lower()
            alike = {"bytes": "string"} | dict.fromkeys(
                ["int32", "int64", "uint32", "uint64"], "int"
            )
            assert ours == alike.get(theirs, theirs), field.full_name

    def check_message(name, descriptor):
        if name in checked:
            return
        checked.add(name)
        for member, text in declared[name].items():
            number, type_name = text.split(":")
            field = descriptor.fields_by_name[member]
            assert int(number) == field.number, field.full_name
            check_type(type_name, field)

    for root in [
        saved_model_pb2.SavedModel,
        tensor_bundle_pb2.BundleHeaderProto,
        tensor_bundle_pb2.BundleEntryProto,
        trackable_object_graph_pb2.TrackableObjectGraph,
    ]:
        check_message(root.__name__, root.DESCRIPTOR)
    assert checked == set(declared)


def test_every_built_in_signature_is_the_registrys():
    ops = pywrap_tf_session.TF_GetAllOpList()
    Path("ops").write_bytes(pywrap_tf_session.TF_GetBuffer(ops))
    verdicts = dict(line.split() for line in probe("ops", "ops").decode().splitlines())
    table = (ROOT / "src/tensorflow/graph/op_table.h").read_text().split('R"(')[1].split(')"')[0]
    listed = [op.rstrip("!") for rule in table.split(";") for op in rule.split("->")[0].split()]
    assert len(listed) == len(set(listed))
    assert verdicts == dict.fromkeys(listed, "agrees")


class Varied(tf.Module):
    def __init__(self):
        self.total = tf.Variable(0.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 4])])
    def __call__(self, x):
        constants = [tf.constant("é\0\xff"), tf.constant([1.5, -2], tf.bfloat16)]
        for each in TYPES:
            ramp = np.arange(-2, 3).astype(each)
            constants += [tf.constant(ramp), tf.constant(ramp[0], shape=[3]), tf.constant(ramp[:0])]
        for row in x:
            values, indices = tf.math.top_k(tf.split(row, 2)[1], 2)
            if indices[0] > 0:
                self.total.assign_add(values[1])
        # This op is not in the built-in table.
        return constants, tf.raw_ops.FractionalMaxPool(value=x[None, None], pooling_ratio=[1.0] * 4)


def canonical(graph):
    """The same graph, with one spelling for each constant and one order for functions."""
    graph = tf.compat.v1.GraphDef.FromString(graph.SerializeToString())
    graph.library.function.sort(key=lambda function: function.signature.name)
    for nodes in [graph.node, *(function.node_def for function in graph.library.function)]:
        for node in nodes:
            if node.op == "Const":
                tensor = node.attr["value"].tensor
                value = tf.io.parse_tensor(tensor.SerializeToString(), tensor.dtype)
                tensor.ParseFromString(tf.io.serialize_tensor(value).numpy())
    return graph


@pytest.mark.parametrize("text", [False, True])
def test_a_graph_survives_a_round_trip(text):
    module = Varied()
    for function in module.__call__, tf.function(lambda x: module(x)):
        traced = function.get_concrete_function(tf.TensorSpec([None, 4]))
        original = traced.graph.as_graph_def(add_shapes=True)
        Path("graph").write_bytes(str(original).encode() if text else original.SerializeToString())
        written = tf.compat.v1.GraphDef.FromString(probe("rewrite", "graph"))
        assert canonical(written) == canonical(original)


def test_a_saved_model_in_text_encodes_as_tensorflow_encodes_it():
    tf.saved_model.save(Varied(), "model")
    model = saved_model_pb2.SavedModel.FromString(Path("model/saved_model.pb").read_bytes())
    terse = {"as_one_line": True, "pointy_brackets": True, "use_short_repeated_primitives": True}
    for options in {}, terse:
        Path("text").write_text(text_format.MessageToString(model, **options))
        assert saved_model_pb2.SavedModel.FromString(probe("encode", "text", "SavedModel")) == model


def save(prefix, tensors, slices=None):
    names = [name.split("#")[0] for name in tensors]
    tf.raw_ops.SaveV2(
        prefix=prefix,
        tensor_names=names,
        shape_and_slices=slices or [""] * len(names),
        tensors=[tf.constant(value) for value in tensors.values()],
    )


def test_a_checkpoint_of_shards_and_slices_is_read_and_rewritten():
    generator = np.random.default_rng(0)
    tensors = {each: generator.integers(0, 99, (2, 3)).astype(each) for each in TYPES[1:]}
    # Enough for several blocks of the index.
    tensors |= {f"{number}/{'long' * 500}": np.int32(number) for number in range(200)}
    whole = generator.random((3, 9000), "f4")
    save("a", tensors | {"words": ["", "two", "x" * 200]})
    save(
        "b", {"w#1": whole[:, :70], "w#2": whole[:1, 70:]}, ["3 9000 -:0,70", "3 9000 0,1:70,8930"]
    )
    save("c", {"w": whole[1:, 70:]}, ["3 9000 1,2:70,8930"])
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=["a", "b", "c"], destination_prefix="all")

    assert probe("invert", "all", "inverted").decode() == f"\ntwo\n{'x' * 200}\n"
    reader = tf.train.load_checkpoint("./inverted")
    assert list(reader.get_tensor("words")) == [b"", b"two", b"x" * 200]
    for name, value in (tensors | {"w": whole}).items():
        assert reader.get_tensor(name).tobytes() == bytes(255 - byte for byte in value.tobytes())


def flip(path, offset):
    data = bytearray(Path(path).read_bytes())
    data[offset] ^= 1
    Path(path).write_bytes(data)


def cut(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-3])


DATA = "c.data-00000-of-00001"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: flip("c.index", 9), "c.index: byte 0: a block's checksum does not match"),
        (lambda: cut("c.index"), "c.index: it does not end as a checkpoint's index does"),
        (lambda: flip(DATA, 0), f"{DATA}: tensor 'a' does not match its checksum"),
        (lambda: flip(DATA, -1), f"{DATA}: tensor 'b' does not match its checksum"),
        (lambda: cut(DATA), f"{DATA}: tensor 'b' lies beyond the file's"),
        (Path(DATA).unlink, f"{DATA}: cannot read it"),
    ],
)
def test_a_damaged_checkpoint_names_the_file_and_the_cause(damage, message):
    save("c", {"a": [1.0, 2.0], "b": ["text"]})
    damage()
    assert probe("invert", "c", "copy", status=1).startswith(message)
