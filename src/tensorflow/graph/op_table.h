// The signatures of the ops that models commonly have.
#pragma once

#include <string_view>

namespace meshwright::tf {

/// A rule is `OPS -> OUTPUTS;`, and an op that has state ends in `!`. An output is `name:TYPE`, or
/// `name:N*TYPE` if the attribute `N` says how many there are. A TYPE is the name of a type, or
/// else of an attribute that holds a type or a list of them; `=` gives that attribute's default.
inline constexpr std::string_view kOpTable = R"(
Abort Assert! AssignAddVariableOp! AssignSubVariableOp! AssignVariableOp! ConsumeMutexLock!
  ControlTrigger DeleteIterator! DeserializeIterator! DestroyResourceOp! DisableCopyOnRead!
  DistributedSave! FileSystemSetConfiguration! ImportEvent! InitializeTableFromTextFile
  InitializeTableFromTextFileV2! InitializeTableV2! LookupTableImportV2! LookupTableInsertV2!
  LookupTableRemoveV2! MakeIterator! MapStage! MergeV2Checkpoints! NoOp OrderedMapStage! PrintV2!
  QueueCloseV2! QueueEnqueueManyV2! QueueEnqueueV2! ResourceApplyAdaMax! ResourceApplyAdadelta!
  ResourceApplyAdagrad! ResourceApplyAdagradDA! ResourceApplyAdagradV2! ResourceApplyAdam!
  ResourceApplyAdamWithAmsgrad! ResourceApplyAddSign! ResourceApplyCenteredRMSProp!
  ResourceApplyFtrl! ResourceApplyFtrlV2! ResourceApplyGradientDescent! ResourceApplyKerasMomentum!
  ResourceApplyMomentum! ResourceApplyPowerSign! ResourceApplyProximalAdagrad!
  ResourceApplyProximalGradientDescent! ResourceApplyRMSProp! ResourceScatterAdd!
  ResourceScatterDiv! ResourceScatterMax! ResourceScatterMin! ResourceScatterMul!
  ResourceScatterNdAdd! ResourceScatterNdMax! ResourceScatterNdMin! ResourceScatterNdSub!
  ResourceScatterNdUpdate! ResourceScatterSub! ResourceScatterUpdate! ResourceSparseApplyAdadelta!
  ResourceSparseApplyAdagrad! ResourceSparseApplyAdagradDA! ResourceSparseApplyAdagradV2!
  ResourceSparseApplyCenteredRMSProp! ResourceSparseApplyFtrl! ResourceSparseApplyFtrlV2!
  ResourceSparseApplyKerasMomentum! ResourceSparseApplyMomentum! ResourceSparseApplyProximalAdagrad!
  ResourceSparseApplyProximalGradientDescent! ResourceSparseApplyRMSProp!
  ResourceStridedSliceAssign! RngSkip! Save! SaveSlices! SaveV2! Send! StackClose StackCloseV2!
  Stage! StageClear! SyncDevice! TensorArrayCloseV3! WriteFile! _DeviceRetval! _HostSend! _Retval!
  _Send! ->;
Abs Acos Acosh Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1
  BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Ceil ConjugateTranspose Cos Cosh Dawsn
  DeepCopy! Digamma Erf Erfc Erfinv Exp Expint Expm1 Floor FresnelCos FresnelSin InplaceAdd
  InplaceSub InplaceUpdate Inv Invert Lgamma Log Log1p Ndtri Neg OnesLike Reciprocal Rint Round
  Rsqrt Sigmoid Sign Sin Sinh Spence Sqrt Square Tan Tanh Transpose ZerosLike _UnaryOpsComposition
  -> y:T;
AccumulateNV2 AddN -> sum:T;
Add AddV2 Atan2 Betainc BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan FloorDiv FloorMod Igamma
  IgammaGradA Igammac InvGrad LeftShift Maximum Minimum Mod Mul MulNoNan Polygamma Pow RealDiv
  ReciprocalGrad RightShift RsqrtGrad SigmoidGrad SqrtGrad SquaredDifference Sub TanhGrad
  TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta -> z:T;
AdjustContrast CropAndResizeGradBoxes EditDistance -> output:float32;
AdjustContrastv2 AdjustHue AdjustSaturation DrawBoundingBoxes DrawBoundingBoxesV2 HSVToRGB LRN
  LRNGrad MaxPool MaxPool3DGrad MaxPoolGrad MaxPoolGradV2 MaxPoolV2 NextAfter RGBToHSV
  -> output:T=float32;
All Any LoopCond RegexFullMatch StaticRegexFullMatch ToBool -> output:bool;
AllToAll! AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad BandedTriangularSolve BatchMatMul
  BatchMatMulV2 BatchToSpace BatchToSpaceND BiasAdd BiasAddGrad BiasAddV1 BroadcastTo CheckNumerics!
  CheckNumericsV2! CheckPinned Cholesky CholeskyGrad ClipByValue Concat ConcatV2 Conv Conv2D
  Conv2DBackpropFilter Conv2DBackpropFilterV2 Conv2DBackpropInput Conv2DBackpropInputV2 Conv3D
  Conv3DBackpropFilter Conv3DBackpropFilterV2 Conv3DBackpropInput Conv3DBackpropInputV2 Copy
  CopyHost CountUpTo CropAndResizeGradImage DebugGradientIdentity DenseBincount DepthToSpace
  DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput Diag
  Dilation2D Einsum EnsureShape Enter EuclideanNorm Exit ExpandDims Fill For FusedPadConv2D
  FusedResizeAndPadConv2D GuaranteeConst! Identity IdentityN L2Loss LinSpace MatrixDeterminant
  MatrixDiag MatrixDiagV2 MatrixDiagV3 MatrixExponential MatrixInverse MatrixLogarithm MatrixSetDiag
  MatrixSetDiagV2 MatrixSetDiagV3 MatrixSolve MatrixSolveLs MatrixSquareRoot MatrixTriangularSolve
  Max MaxPool3D MaxPool3DGradGrad MaxPoolGradGrad MaxPoolGradGradV2 MaxPoolGradGradWithArgmax
  MaxPoolGradWithArgmax Mean Min MirrorPad MirrorPadGrad NextIteration OneHot Pack Pad PadV2
  ParallelConcat PreventGradient Print! Prod QuantizeAndDequantize QuantizeAndDequantizeV2
  QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 RaggedBincount RandomCrop! RandomGamma!
  RandomGammaGrad RandomShuffle! RefEnter RefExit RefIdentity RefNextIteration RefSelect Reshape
  ResizeBicubicGrad ResizeBilinearGrad ResizeNearestNeighborGrad ResourceCountUpTo! Reverse
  ReverseSequence ReverseV2 Roll ScaleAndTranslateGrad ScatterNd ScatterNdNonAliasingAdd SegmentMax
  SegmentMaxV2 SegmentMean SegmentMin SegmentMinV2 SegmentProd SegmentProdV2 SegmentSum SegmentSumV2
  Select SelectV2 SelfAdjointEig Slice Snapshot SpaceToBatch SpaceToBatchND SpaceToDepth
  SparseSegmentMean SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtN
  SparseSegmentSqrtNGrad SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumGrad
  SparseSegmentSumWithNumSegments SparseSoftmax SparseTensorDenseAdd Squeeze StackPush StackPushV2!
  StatelessShuffle StatelessWhile StopGradient StridedSlice StridedSliceGrad Sum TensorScatterAdd
  TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate TensorStridedSliceUpdate
  Tile TileGrad TridiagonalMatMul TridiagonalSolve UnsortedSegmentMax UnsortedSegmentMin
  UnsortedSegmentProd UnsortedSegmentSum While! XlaSharding _Arg! _DeviceArg! _FusedConv2D
  _FusedDepthwiseConv2dNative _ParallelConcatUpdate _While! _XlaMerge -> output:T;
Angle Imag Real -> output:Tout=float32;
AnonymousHashTable! HashTableV2! MutableDenseHashTableV2! MutableHashTableOfTensorsV2!
  MutableHashTableV2! -> table_handle:resource;
AnonymousIterator! AnonymousIteratorV3! DummyIterationCounter! DummyMemoryCache! DummySeedGenerator!
  FIFOQueueV2! Iterator! IteratorV2! MultiDeviceIterator! OneShotIterator! PaddingFIFOQueueV2!
  PriorityQueueV2! RandomShuffleQueueV2! StackV2! StatsAggregatorHandle! StatsAggregatorHandleV2!
  ThreadPoolHandle! -> handle:resource;
AnonymousIteratorV2! -> handle:resource deleter:variant;
ApplyAdaMax ApplyAdadelta ApplyAdagrad ApplyAdagradDA ApplyAdagradV2 ApplyAdam ApplyAddSign
  ApplyCenteredRMSProp ApplyFtrl ApplyFtrlV2 ApplyGradientDescent ApplyMomentum ApplyPowerSign
  ApplyProximalAdagrad ApplyProximalGradientDescent ApplyRMSProp Cumprod Cumsum CumulativeLogsumexp
  SparseApplyAdadelta SparseApplyAdagrad SparseApplyAdagradDA SparseApplyAdagradV2
  SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2 SparseApplyMomentum
  SparseApplyProximalAdagrad SparseApplyProximalGradientDescent SparseApplyRMSProp -> out:T;
ApproxTopK TopK -> values:T indices:int32;
ApproximateEqual Equal Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr NotEqual -> z:bool;
ArgMax ArgMin -> output:output_type=int64;
AsString ReduceJoin RegexReplace StaticRegexReplace StringFormat StringJoin StringLower StringStrip
  StringUpper Substr UnsortedSegmentJoin -> output:string;
Assign AssignAdd AssignSub ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterNdAdd
  ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate ScatterSub ScatterUpdate StridedSliceAssign
  -> output_ref:T;
BatchDatasetV2 CacheDatasetV2! EmptyTensorList FilterDataset FinalizeDataset FlatMapDataset
  MapDataset ModelDataset OptimizeDatasetV2 OptionsDataset ParallelMapDatasetV2 PrefetchDataset
  RangeDataset! RepeatDataset ShuffleDatasetV3! TFRecordDataset! TakeDataset TensorDataset!
  TensorListReserve TensorSliceDataset! WindowOp ZipDataset -> handle:variant;
BatchFunction -> out_tensors:Tout;
BatchMatMulV3 Case! EagerPyFunc! If! PartitionedCall PyFunc! PyFuncStateless RandomUniformInt!
  RemoteCall! StatefulPartitionedCall! StatelessCase StatelessIf SymbolicGradient XlaCallModule!
  _If! -> output:Tout;
Bincount -> bins:T;
Bitcast -> output:type;
BlockLSTM BlockLSTMV2 LSTMBlockCell -> i:T cs:T f:T o:T ci:T co:T h:T;
BlockLSTMGrad BlockLSTMGradV2 -> x_grad:T cs_prev_grad:T h_prev_grad:T w_grad:T wci_grad:T
  wcf_grad:T wco_grad:T b_grad:T;
BroadcastArgs -> r0:T=int32;
BroadcastGradientArgs -> r0:T=int32 r1:T=int32;
Bucketize Rank StringLength -> output:int32;
CTCGreedyDecoder -> decoded_indices:int64 decoded_values:int64 decoded_shape:int64
  log_probability:T=float32;
CTCLoss -> loss:T=float32 gradient:T=float32;
CTCLossV2 -> loss:float32 gradient:float32;
Cast _HostCast -> y:DstT;
CollectiveGatherV2! CollectiveReduceV2! -> data:T;
CombinedNonMaxSuppression -> nmsed_boxes:float32 nmsed_scores:float32 nmsed_classes:float32
  valid_detections:int32;
Complex -> out:Tout=complex64;
ComplexAbs -> y:Tout=float32;
CompositeTensorVariantFromComponents -> encoded:variant;
CompositeTensorVariantToComponents -> components:Tcomponents;
ConcatOffset -> offset:N*shape_type=int32;
Conj -> output:T=complex64;
Const Empty! FakeParam HostConst ParameterizedTruncatedNormal! Placeholder PlaceholderV2
  PlaceholderWithDefault RandomIndexShuffle RandomPoisson! RandomStandardNormal! RandomUniform!
  ResourceGather! ResourceGatherNd! StatelessParameterizedTruncatedNormal StatelessRandomGammaV2
  StatelessRandomGammaV3 StatelessRandomPoisson StatelessRandomUniformInt
  StatelessRandomUniformIntV2 TruncatedNormal! _ParallelConcatStart! -> output:dtype;
CropAndResize -> crops:float32;
Cross MatMul SparseTensorDenseMatMul _FusedMatMul -> product:T;
DataFormatDimMap DataFormatVecPermute InvertPermutation -> y:T=int32;
DatasetCardinality -> cardinality:int64;
DecodeCSV -> output:OUT_TYPE;
DecodeImage DecodePng -> image:dtype=uint8;
DecodeJpeg -> image:uint8;
DecodeRaw ParseTensor -> output:out_type;
Dequantize StatefulStandardNormal! StatefulStandardNormalV2! StatefulTruncatedNormal!
  StatefulUniform! StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniform
  StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2
  -> output:dtype=float32;
DeserializeManySparse DeserializeSparse -> sparse_indices:int64 sparse_values:dtype
  sparse_shape:int64;
DestroyTemporaryVariable -> value:T;
DeviceIndex! -> index:int32;
DiagPart MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 -> diagonal:T;
Dilation2DBackpropFilter -> filter_backprop:T;
Dilation2DBackpropInput -> in_backprop:T;
DynamicPartition -> outputs:num_partitions*T;
DynamicStitch ParallelDynamicStitch -> merged:T;
Eig -> e:Tout v:Tout;
Elu Relu Relu6 Selu Softplus Softsign -> activations:T;
EluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad -> backprops:T;
ExtractGlimpse ExtractGlimpseV2 -> glimpse:float32;
ExtractImagePatches ExtractVolumePatches -> patches:T;
ExtractJpegShape -> image_shape:output_type=int32;
FFT FFT2D FFT3D FFTND IFFT IFFT2D IFFT3D IFFTND RFFT RFFT2D RFFT3D RFFTND
  -> output:Tcomplex=complex64;
FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel
  -> outputs:float32;
FakeQuantWithMinMaxArgsGradient -> backprops:float32;
FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient
  -> backprops_wrt_input:float32 backprop_wrt_min:float32 backprop_wrt_max:float32;
Fingerprint -> fingerprint:uint8;
FusedBatchNorm -> y:T batch_mean:T batch_variance:T reserve_space_1:T reserve_space_2:T;
FusedBatchNormGrad -> x_backprop:T scale_backprop:T offset_backprop:T reserve_space_3:T
  reserve_space_4:T;
FusedBatchNormGradV2 -> x_backprop:T scale_backprop:U offset_backprop:U reserve_space_3:U
  reserve_space_4:U;
FusedBatchNormGradV3 -> x_backprop:T scale_backprop:U offset_backprop:U reserve_space_4:U
  reserve_space_5:U;
FusedBatchNormV2 -> y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U;
FusedBatchNormV3 _FusedBatchNormEx -> y:T batch_mean:U batch_variance:U reserve_space_1:U
  reserve_space_2:U reserve_space_3:U;
GRUBlockCell -> r:T u:T c:T h:T;
GRUBlockCellGrad -> d_x:T d_h_prev:T d_c_bar:T d_r_bar_u_bar:T;
Gather GatherNd GatherV2 -> output:Tparams;
GetElementAtIndex IteratorGetNext! IteratorGetNextSync! MultiDeviceIteratorGetNextFromShard!
  OptionalGetValue -> components:output_types;
GetOptions -> serialized_options:string;
HistogramFixedWidth -> out:dtype=int32;
IRFFT IRFFT2D IRFFT3D IRFFTND -> output:Treal=float32;
ImageProjectiveTransformV2 ImageProjectiveTransformV3 -> transformed_images:dtype;
ImmutableConst -> tensor:dtype;
InTopK InTopKV2 -> precision:bool;
IsFinite IsInf IsNan LogicalNot -> y:bool;
IsVariableInitialized VarIsInitializedOp! -> is_initialized:bool;
IteratorFromStringHandle! IteratorFromStringHandleV2! -> resource_handle:resource;
IteratorGetDevice! -> device:string;
IteratorGetNextAsOptional! OptionalFromValue OptionalNone -> optional:variant;
IteratorToStringHandle! MultiDeviceIteratorToStringHandle! -> string_handle:string;
LSTMBlockCellGrad -> cs_prev_grad:T dicfo:T wci_grad:T wcf_grad:T wco_grad:T;
LeakyRelu -> activations:T=float32;
LeakyReluGrad -> backprops:T=float32;
ListDiff -> out:T idx:out_idx=int32;
LogMatrixDeterminant -> sign:T log_abs_determinant:T;
LogSoftmax -> logsoftmax:T;
LookupTableExportV2! -> keys:Tkeys values:Tvalues;
LookupTableFindV2! -> values:Tout;
LookupTableSizeV2! -> size:int64;
LowerBound Shape Size UpperBound VariableShape! -> output:out_type=int32;
Lu -> lu:T p:output_idx_type=int32;
MapDefun -> output:output_types;
MatchingFiles -> filenames:string;
MatrixBandPart -> band:T;
MaxPoolWithArgmax -> output:T argmax:Targmax=int64;
Merge RefMerge -> output:T value_index:int32;
MultiDeviceIteratorFromStringHandle! -> multi_device_iterator:resource;
MultiDeviceIteratorInit! -> incarnation_id:int64;
Multinomial! StatelessMultinomial -> output:output_dtype=int64;
MutexLock! -> mutex_lock:variant;
MutexV2! VarHandleOp! -> resource:resource;
NonDeterministicInts! RandomPoissonV2! StatefulRandomBinomial! StatefulUniformInt!
  StatelessRandomBinomial -> output:dtype=int64;
NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionWithOverlaps
  -> selected_indices:int32;
NonMaxSuppressionV4 -> selected_indices:int32 valid_outputs:int32;
NonMaxSuppressionV5 -> selected_indices:int32 selected_scores:T=float32 valid_outputs:int32;
NthElement -> values:T;
OptionalHasValue -> has_value:bool;
ParseExample -> sparse_indices:Nsparse*int64 sparse_values:sparse_types sparse_shapes:Nsparse*int64
  dense_values:Tdense;
ParseExampleV2 -> sparse_indices:num_sparse*int64 sparse_values:sparse_types
  sparse_shapes:num_sparse*int64 dense_values:Tdense ragged_values:ragged_value_types
  ragged_row_splits:ragged_split_types;
PopulationCount -> y:uint8;
Prelinearize PrelinearizeTuple TensorListConcatLists -> output:variant;
Qr -> q:T r:T;
QuantizeAndDequantizeV4Grad -> input_backprop:T input_min_backprop:T input_max_backprop:T;
QueueDequeueManyV2! QueueDequeueUpToV2! QueueDequeueV2! -> components:component_types;
QueueIsClosedV2! -> is_closed:bool;
QueueSizeV2! SetSize StageSize! TensorArraySizeV3! -> size:int32;
RaggedFillEmptyRows -> output_value_rowids:int64 output_values:T empty_row_indicator:bool
  reverse_index_map:int64;
RaggedFillEmptyRowsGrad -> d_values:T d_default_value:T;
RaggedGather -> output_nested_splits:OUTPUT_RAGGED_RANK*Tsplits=int64 output_dense_values:Tvalues;
RaggedRange -> rt_nested_splits:Tsplits=int64 rt_dense_values:T=int32;
RaggedTensorFromVariant -> output_nested_splits:output_ragged_rank*Tsplits=int64
  output_dense_values:Tvalues;
RaggedTensorToSparse -> sparse_indices:int64 sparse_values:T sparse_dense_shape:int64;
RaggedTensorToTensor -> result:T;
RaggedTensorToVariant -> encoded_ragged:variant;
RaggedTensorToVariantGradient -> dense_values_grad:Tvalues;
Range UnravelIndex -> output:Tidx=int32;
ReadFile -> contents:string;
ReadVariableOp! TensorArrayGatherV3! TensorArrayReadV3! -> value:dtype;
Recv! _HostRecv! _Recv! -> tensor:tensor_type;
RefSwitch Switch -> output_false:T output_true:T;
ResizeArea ResizeBicubic ResizeBilinear ScaleAndTranslate -> resized_images:float32;
ResizeNearestNeighbor -> resized_images:T;
Restore! RestoreSlice! -> tensor:dt;
RestoreV2! -> tensors:dtypes;
RngReadAndSkip! -> value:int64;
SelfAdjointEigV2 -> e:T v:T;
SerializeIterator! -> serialized:variant;
SerializeManySparse SerializeSparse -> serialized_sparse:out_type=string;
SerializeTensor -> serialized:string;
ShapeN -> output:N*out_type=int32;
ShardedFilename ShardedFilespec -> filename:string;
SobolSample -> samples:dtype=float32;
Softmax -> softmax:T;
SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits -> loss:T backprop:T;
SparseFillEmptyRows -> output_indices:int64 output_values:T empty_row_indicator:bool
  reverse_index_map:int64;
SparseMatMul -> product:float32;
SparseReshape -> output_indices:int64 output_shape:int64;
SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2 -> output:T
  sorted_unique_indices:Tidx=int32;
SparseToDense -> dense:T;
Split SplitV -> output:num_split*T;
Stack! -> handle:string;
StackPop StackPopV2! -> elem:elem_type;
StagePeek! Unstage! _ReadVariablesOp! -> values:dtypes;
StatefulUniformFullInt! StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2
  -> output:dtype=uint64;
StatelessRandomGetAlg! -> alg:int32;
StatelessRandomGetKeyCounter -> key:uint64 counter:uint64;
StatelessRandomGetKeyCounterAlg -> key:uint64 counter:uint64 alg:int32;
StringNGrams -> ngrams:string ngrams_splits:Tsplits=int64;
StringSplit StringSplitV2 -> indices:int64 values:string shape:int64;
StringToHashBucket StringToHashBucketFast StringToHashBucketStrong -> output:int64;
StringToNumber -> output:out_type=float32;
Svd -> s:T u:T v:T;
TemporaryVariable! Variable! VariableV2! -> ref:dtype;
TensorArrayConcatV3! -> value:dtype lengths:int64;
TensorArrayGradV3! -> grad_handle:resource flow_out:float32;
TensorArrayScatterV3! TensorArraySplitV3! TensorArrayWriteV3! -> flow_out:float32;
TensorArrayV3! -> handle:resource flow:float32;
TensorListConcat TensorListConcatV2 -> tensor:element_dtype lengths:int64;
TensorListElementShape -> element_shape:shape_type;
TensorListFromTensor TensorListPushBack TensorListResize TensorListScatter
  TensorListScatterIntoExistingList TensorListScatterV2 TensorListSetItem TensorListSplit
  -> output_handle:variant;
TensorListGather -> values:element_dtype;
TensorListGetItem -> item:element_dtype;
TensorListLength -> length:int32;
TensorListPopBack -> output_handle:variant tensor:element_dtype;
TensorListPushBackBatch -> output_handles:variant;
TensorListStack -> tensor:element_dtype;
Timestamp! -> ts:float64;
TopKV2 -> values:T indices:index_type=int32;
Unique UniqueV2 -> y:T idx:out_idx=int32;
UniqueWithCounts UniqueWithCountsV2 -> y:T idx:out_idx=int32 count:out_idx=int32;
Unpack -> output:num*T;
Where -> index:int64;
XlaClusterOutput -> outputs:T;
XlaLaunch! _XlaRun! -> results:Tresults;
_ArrayToList -> output:out_types;
_ListToArray -> output:N*T;
_SwitchN -> outputs:num_outs*T;
_VarHandlesOp! -> resources:N*resource;
_XlaCompile! -> key:string compilation_successful:bool;
)";

}  // namespace meshwright::tf
