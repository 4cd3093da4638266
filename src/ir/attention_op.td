include "ir/op_base.td"

class AttentionLikeOp<string mnemonic, dag moreInputs> : MwOp<mnemonic, [Pure]> {
  let arguments = !con((ins Tensor:$query, Tensor:$key, Tensor:$value, Tensor:$mask, Tensor:$bias),
                       moreInputs,
                       (ins Integers:$query_factors, Integers:$key_factors, Integers:$value_factors,
                            Integers:$mask_factors, Integers:$bias_factors, F32Attr:$scale,
                            F32Attr:$fill));
  let extraClassDeclaration = "AttentionSpace getSpace();";
}

def AttentionOp : AttentionLikeOp<"attention", (ins)> {
  let summary = "`softmax(mask ? scale * dot(query, key) + bias : fill)` times `value`, in `f32`";
  let description = [{
    Each operand dimension names its factor, as in `dot`. Those below the result's rank are its
    dimensions. The next runs over the keys, and the last is summed over in `dot(query, key)`. One
    dimension of the result is of `value` alone. `mask` and `bias` end with the keys, or else are of
    rank 0 and stand for none.
  }];
  let results = (outs Tensor:$result);
}

def AttentionGradientOp : AttentionLikeOp<"attention_gradient", (ins Tensor:$result_gradient)> {
  let summary = "The gradients of the query, key and value of `attention`, given that of its result";
  let description = [{
    The query varies along every dimension of the result but the value's own. Along each of those,
    either both the key and the value vary, or neither does.
  }];
  let results = (outs Tensor:$query_gradient, Tensor:$key_gradient, Tensor:$value_gradient);
}
