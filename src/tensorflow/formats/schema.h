// TensorFlow's protocol buffer messages: the one place that gives their fields' numbers.
#pragma once

#include <cstdint>
#include <string_view>

namespace meshwright::tf::schema {

/// The members of a message are `field=number:type`, where a map's type is `key>value`. Those of an
/// enum are `NAME=number`. `DT_X_REF`, which is left out, is `DT_X` plus `kReferenceOffset`.
struct Declaration {
  std::string_view name, members;
};

inline constexpr int kReferenceOffset = 100;

inline constexpr Declaration kMessages[] = {
    {"GraphDef",
     "node=1:NodeDef library=2:FunctionDefLibrary version=3:int versions=4:VersionDef "
     "debug_info=5:GraphDebugInfo"},
    {"NodeDef",
     "name=1:string op=2:string input=3:string device=4:string attr=5:string>AttrValue "
     "experimental_debug_info=6:ExperimentalDebugInfo experimental_type=7:FullTypeDef"},
    {"AttrValue",
     "list=1:AttrList s=2:string i=3:int f=4:float b=5:bool type=6:DataType "
     "shape=7:TensorShapeProto tensor=8:TensorProto placeholder=9:string func=10:NameAttrList"},
    {"TensorShapeProto", "dim=2:Dim unknown_rank=3:bool"},
    {"Dim", "size=1:int name=2:string"},
    {"TensorProto",
     "dtype=1:DataType tensor_shape=2:TensorShapeProto version_number=3:int "
     "tensor_content=4:string float_val=5:float double_val=6:double int_val=7:int "
     "string_val=8:string scomplex_val=9:float int64_val=10:int bool_val=11:bool "
     "dcomplex_val=12:double half_val=13:int resource_handle_val=14:ResourceHandleProto "
     "variant_val=15:VariantTensorDataProto uint32_val=16:int uint64_val=17:int "
     "float8_val=18:string"},
    {"ResourceHandleProto",
     "device=1:string container=2:string name=3:string hash_code=4:int maybe_type_name=5:string "
     "dtypes_and_shapes=6:DtypeAndShape"},
    {"DtypeAndShape", "dtype=1:DataType shape=2:TensorShapeProto"},
    {"VariantTensorDataProto", "type_name=1:string metadata=2:string tensors=3:TensorProto"},
    {"AttrList",
     "s=2:string i=3:int f=4:float b=5:bool type=6:DataType shape=7:TensorShapeProto "
     "tensor=8:TensorProto func=9:NameAttrList"},
    {"NameAttrList", "name=1:string attr=2:string>AttrValue"},
    {"ExperimentalDebugInfo", "original_node_names=1:string original_func_names=2:string"},
    {"FullTypeDef", "type_id=1:FullTypeId args=2:FullTypeDef s=3:string i=4:int"},
    {"VersionDef", "producer=1:int min_consumer=2:int bad_consumers=3:int"},
    {"FunctionDefLibrary",
     "function=1:FunctionDef gradient=2:GradientDef registered_gradients=3:RegisteredGradient"},
    {"FunctionDef",
     "signature=1:OpDef node_def=3:NodeDef ret=4:string>string attr=5:string>AttrValue "
     "control_ret=6:string>string arg_attr=7:int>ArgAttrs resource_arg_unique_id=8:int>int"},
    {"OpDef",
     "name=1:string input_arg=2:ArgDef output_arg=3:ArgDef attr=4:AttrDef summary=5:string "
     "description=6:string deprecation=8:OpDeprecation is_aggregate=16:bool is_stateful=17:bool "
     "is_commutative=18:bool allows_uninitialized_input=19:bool control_output=20:string "
     "is_distributed_communication=21:bool"},
    {"ArgDef",
     "name=1:string description=2:string type=3:DataType type_attr=4:string number_attr=5:string "
     "type_list_attr=6:string handle_data=7:DtypeAndShape is_ref=16:bool "
     "experimental_full_type=17:FullTypeDef"},
    {"AttrDef",
     "name=1:string type=2:string default_value=3:AttrValue description=4:string "
     "has_minimum=5:bool minimum=6:int allowed_values=7:AttrValue"},
    {"OpDeprecation", "version=1:int explanation=2:string"},
    {"ArgAttrs", "attr=1:string>AttrValue"},
    {"GradientDef", "function_name=1:string gradient_func=2:string"},
    {"RegisteredGradient", "gradient_func=1:string registered_op_type=2:string"},
    {"GraphDebugInfo",
     "files=1:string traces=2:string>StackTrace frames_by_id=4:fixed64>FileLineCol "
     "name_to_trace_id=5:string>fixed64 traces_by_id=6:fixed64>StackTrace"},
    {"FileLineCol", "file_index=1:int line=2:int col=3:int func=4:string code=5:string"},
    {"StackTrace", "file_line_cols=1:FileLineCol frame_id=2:fixed64"},
    {"SavedModel", "saved_model_schema_version=1:int meta_graphs=2:MetaGraphDef"},
    {"MetaGraphDef",
     "meta_info_def=1:MetaInfoDef graph_def=2:GraphDef saver_def=3:SaverDef "
     "collection_def=4:string>CollectionDef signature_def=5:string>SignatureDef "
     "asset_file_def=6:AssetFileDef object_graph_def=7:SavedObjectGraph"},
    {"MetaInfoDef",
     "meta_graph_version=1:string stripped_op_list=2:OpList any_info=3:Any tags=4:string "
     "tensorflow_version=5:string tensorflow_git_version=6:string stripped_default_attrs=7:bool "
     "function_aliases=8:string>string"},
    {"OpList", "op=1:OpDef"},
    {"Any", "type_url=1:string value=2:string"},
    {"SaverDef",
     "filename_tensor_name=1:string save_tensor_name=2:string restore_op_name=3:string "
     "max_to_keep=4:int sharded=5:bool keep_checkpoint_every_n_hours=6:float "
     "version=7:CheckpointFormatVersion"},
    {"CollectionDef",
     "node_list=1:NodeList bytes_list=2:BytesList int64_list=3:Int64List float_list=4:FloatList "
     "any_list=5:AnyList"},
    {"NodeList", "value=1:string"},
    {"BytesList", "value=1:string"},
    {"Int64List", "value=1:int"},
    {"FloatList", "value=1:float"},
    {"AnyList", "value=1:Any"},
    {"SignatureDef",
     "inputs=1:string>TensorInfo outputs=2:string>TensorInfo method_name=3:string "
     "defaults=4:string>TensorProto"},
    {"TensorInfo",
     "name=1:string dtype=2:DataType tensor_shape=3:TensorShapeProto coo_sparse=4:CooSparse "
     "composite_tensor=5:CompositeTensor"},
    {"CooSparse",
     "values_tensor_name=1:string indices_tensor_name=2:string dense_shape_tensor_name=3:string"},
    {"CompositeTensor", "type_spec=1:TypeSpecProto components=2:TensorInfo"},
    {"TypeSpecProto",
     "type_spec_class=1:TypeSpecClass type_state=2:StructuredValue type_spec_class_name=3:string "
     "num_flat_components=4:int"},
    {"StructuredValue",
     "none_value=1:NoneValue float64_value=11:double int64_value=12:sint64 string_value=13:string "
     "bool_value=14:bool tensor_shape_value=31:TensorShapeProto tensor_dtype_value=32:DataType "
     "tensor_spec_value=33:TensorSpecProto type_spec_value=34:TypeSpecProto "
     "bounded_tensor_spec_value=35:BoundedTensorSpecProto list_value=51:ListValue "
     "tuple_value=52:TupleValue dict_value=53:DictValue named_tuple_value=54:NamedTupleValue "
     "tensor_value=55:TensorProto numpy_value=56:TensorProto"},
    {"NoneValue", ""},
    {"TensorSpecProto", "name=1:string shape=2:TensorShapeProto dtype=3:DataType"},
    {"BoundedTensorSpecProto",
     "name=1:string shape=2:TensorShapeProto dtype=3:DataType minimum=4:TensorProto "
     "maximum=5:TensorProto"},
    {"ListValue", "values=1:StructuredValue"},
    {"TupleValue", "values=1:StructuredValue"},
    {"DictValue", "fields=1:string>StructuredValue"},
    {"NamedTupleValue", "name=1:string values=2:PairValue"},
    {"PairValue", "key=1:string value=2:StructuredValue"},
    {"AssetFileDef", "tensor_info=1:TensorInfo filename=2:string"},
    {"SavedObjectGraph", "nodes=1:SavedObject concrete_functions=2:string>SavedConcreteFunction"},
    {"SavedObject",
     "children=1:ObjectReference slot_variables=3:SlotVariableReference "
     "user_object=4:SavedUserObject asset=5:SavedAsset function=6:SavedFunction "
     "variable=7:SavedVariable bare_concrete_function=8:SavedBareConcreteFunction "
     "constant=9:SavedConstant resource=10:SavedResource saveable_objects=11:string>SaveableObject "
     "captured_tensor=12:CapturedTensor registered_name=13:string serialized_user_proto=14:Any "
     "dependencies=15:ObjectReference registered_saver=16:string"},
    {"ObjectReference", "node_id=1:int local_name=2:string"},
    {"SlotVariableReference",
     "original_variable_node_id=1:int slot_name=2:string slot_variable_node_id=3:int"},
    {"SavedUserObject", "identifier=1:string version=2:VersionDef metadata=3:string"},
    {"SavedAsset", "asset_file_def_index=1:int"},
    {"SavedFunction", "concrete_functions=1:string function_spec=2:FunctionSpec"},
    {"FunctionSpec",
     "fullargspec=1:StructuredValue is_method=2:bool input_signature=5:StructuredValue "
     "jit_compile=6:JitCompile"},
    {"SavedVariable",
     "dtype=1:DataType shape=2:TensorShapeProto trainable=3:bool "
     "synchronization=4:VariableSynchronization aggregation=5:VariableAggregation name=6:string "
     "device=7:string experimental_distributed_variable_components=8:SavedVariable"},
    {"SavedBareConcreteFunction",
     "concrete_function_name=1:string argument_keywords=2:string "
     "allowed_positional_arguments=3:int function_spec=4:FunctionSpec"},
    {"SavedConstant", "operation=1:string"},
    {"SavedResource", "device=1:string"},
    {"CapturedTensor", "name=1:string concrete_function=2:string"},
    {"SaveableObject", "save_function=2:int restore_function=3:int"},
    {"SavedConcreteFunction",
     "bound_inputs=2:int canonicalized_input_signature=3:StructuredValue "
     "output_signature=4:StructuredValue"},
    {"BundleHeaderProto", "num_shards=1:int endianness=2:Endianness version=3:VersionDef"},
    {"BundleEntryProto",
     "dtype=1:DataType shape=2:TensorShapeProto shard_id=3:int offset=4:int size=5:int "
     "crc32c=6:fixed32 slices=7:TensorSliceProto"},
    {"TensorSliceProto", "extent=1:Extent"},
    {"Extent", "start=1:int length=2:int"},
    {"TrackableObjectGraph", "nodes=1:TrackableObject"},
    {"TrackableObject",
     "children=1:ObjectReference attributes=2:SerializedTensor "
     "slot_variables=3:SlotVariableReference registered_saver=4:RegisteredSaver "
     "has_checkpoint_values=5:BoolValue"},
    {"SerializedTensor", "name=1:string full_name=2:string checkpoint_key=3:string"},
    {"RegisteredSaver", "name=1:string object_name=2:string"},
    {"BoolValue", "value=1:bool"},
};

inline constexpr Declaration kEnums[] = {
    {"DataType",
     "DT_INVALID=0 DT_FLOAT=1 DT_DOUBLE=2 DT_INT32=3 DT_UINT8=4 DT_INT16=5 DT_INT8=6 DT_STRING=7 "
     "DT_COMPLEX64=8 DT_INT64=9 DT_BOOL=10 DT_QINT8=11 DT_QUINT8=12 DT_QINT32=13 DT_BFLOAT16=14 "
     "DT_QINT16=15 DT_QUINT16=16 DT_UINT16=17 DT_COMPLEX128=18 DT_HALF=19 DT_RESOURCE=20 "
     "DT_VARIANT=21 DT_UINT32=22 DT_UINT64=23 DT_FLOAT8_E5M2=24 DT_FLOAT8_E4M3FN=25 "
     "DT_FLOAT8_E4M3FNUZ=26 DT_FLOAT8_E4M3B11FNUZ=27 DT_FLOAT8_E5M2FNUZ=28 DT_INT4=29 DT_UINT4=30 "
     "DT_INT2=31 DT_UINT2=32 DT_FLOAT4_E2M1FN=33"},
    {"FullTypeId",
     "TFT_UNSET=0 TFT_VAR=1 TFT_ANY=2 TFT_PRODUCT=3 TFT_NAMED=4 TFT_FOR_EACH=20 TFT_CALLABLE=100 "
     "TFT_TENSOR=1000 TFT_ARRAY=1001 TFT_OPTIONAL=1002 TFT_LITERAL=1003 TFT_ENCODED=1004 "
     "TFT_SHAPE_TENSOR=1005 TFT_BOOL=200 TFT_UINT8=201 TFT_UINT16=202 TFT_UINT32=203 "
     "TFT_UINT64=204 TFT_INT8=205 TFT_INT16=206 TFT_INT32=207 TFT_INT64=208 TFT_HALF=209 "
     "TFT_FLOAT=210 TFT_DOUBLE=211 TFT_BFLOAT16=215 TFT_COMPLEX64=212 TFT_COMPLEX128=213 "
     "TFT_STRING=214 TFT_DATASET=10102 TFT_RAGGED=10103 TFT_ITERATOR=10104 TFT_MUTEX_LOCK=10202 "
     "TFT_LEGACY_VARIANT=10203"},
    {"CheckpointFormatVersion", "LEGACY=0 V1=1 V2=2"},
    {"TypeSpecClass",
     "UNKNOWN=0 SPARSE_TENSOR_SPEC=1 INDEXED_SLICES_SPEC=2 RAGGED_TENSOR_SPEC=3 "
     "TENSOR_ARRAY_SPEC=4 DATA_DATASET_SPEC=5 DATA_ITERATOR_SPEC=6 OPTIONAL_SPEC=7 "
     "PER_REPLICA_SPEC=8 VARIABLE_SPEC=9 ROW_PARTITION_SPEC=10 REGISTERED_TYPE_SPEC=12 "
     "EXTENSION_TYPE_SPEC=13"},
    {"JitCompile", "DEFAULT=0 ON=1 OFF=2"},
    {"VariableSynchronization",
     "VARIABLE_SYNCHRONIZATION_AUTO=0 VARIABLE_SYNCHRONIZATION_NONE=1 "
     "VARIABLE_SYNCHRONIZATION_ON_WRITE=2 VARIABLE_SYNCHRONIZATION_ON_READ=3"},
    {"VariableAggregation",
     "VARIABLE_AGGREGATION_NONE=0 VARIABLE_AGGREGATION_SUM=1 VARIABLE_AGGREGATION_MEAN=2 "
     "VARIABLE_AGGREGATION_ONLY_FIRST_REPLICA=3"},
    {"Endianness", "LITTLE=0 BIG=1"},
};

/// The number of a field. Naming one that is not declared fails to compile.
consteval uint32_t field(std::string_view message, std::string_view name) {
  const Declaration* declaration = kMessages;
  while (declaration->name != message) ++declaration;
  std::string_view rest = declaration->members;
  while (!rest.starts_with(name) || rest.at(name.size()) != '=') {
    while (rest.at(0) != ' ') rest.remove_prefix(1);
    rest.remove_prefix(1);
  }
  uint32_t number = 0;
  for (size_t i = name.size() + 1; rest.at(i) != ':'; ++i) number = 10 * number + (rest[i] - '0');
  return number;
}

}  // namespace meshwright::tf::schema
