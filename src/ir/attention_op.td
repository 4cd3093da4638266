include "ir/op_base.td"

def AttentionOp : MwOp<"attention", [Pure]> {
  let summary = "`softmax(mask ? scale * dot(query, key) + bias : fill)` times `value`, in `f32`";
  let description = [{
    Each operand dimension names its factor, as in `dot`. Those below the result's rank are its
    dimensions. The next runs over the keys, and the last is summed over in `dot(query, key)`. One
    dimension of the result is of `value` alone. `mask` and `bias` end with the keys, or else are of
    rank 0 and stand for none.
  }];
  let arguments = (ins Tensor:$query, Tensor:$key, Tensor:$value, Tensor:$mask, Tensor:$bias,
                       Integers:$query_factors, Integers:$key_factors, Integers:$value_factors,
                       Integers:$mask_factors, Integers:$bias_factors, F32Attr:$scale, F32Attr:$fill);
  let results = (outs Tensor:$result);
  let extraClassDeclaration = [{
    /// For each operand.
    std::array<ArrayRef<int64_t>, 5> getFactors() {
      return {getQueryFactors(), getKeyFactors(), getValueFactors(), getMaskFactors(),
              getBiasFactors()};
    }
    Dimensions getFactorSizes();
    /// How far a step along each factor moves in an operand.
    Dimensions getSteps(unsigned operand);
  }];
}
