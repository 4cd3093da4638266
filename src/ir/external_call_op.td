include "ir/op_base.td"

def ExternalCallOp : MwOp<"external_call", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a function from outside the program: an FFI handler or a host callback";
  let description = [{
    `config` holds numbers, strings, dense arrays and dictionaries of these. One that `has_effects` is
    never shared, moved past another or dropped.

    Like all tensors, the inputs and results are row-major. `orders` has a list for each, inputs
    first, which says which of the target's dimensions each of ours is. An empty list for a tensor
    of rank 1 marks a token. `aliases` has for each result the input that the target expects to
    find in the result's memory, or -1. Either may be absent.

    The target treats the first `batch_rank` dimensions of all its arrays as separate problems. If it
    is `piecewise`, it takes any shards of its inputs. Otherwise each device calls it with whole
    arrays, unless one `device` is named to do so for all.
  }];
  let arguments = (ins Variadic<Tensor>:$inputs, StrAttr:$target, DictionaryAttr:$config,
                       UnitAttr:$has_effects, OptionalAttr<ArrayAttr>:$orders,
                       OptionalAttr<Integers>:$aliases, DefaultValuedAttr<I64Attr, "0">:$batch_rank,
                       UnitAttr:$piecewise, OptionalAttr<I64Attr>:$device);
  let results = (outs Variadic<Tensor>:$results);
  let assemblyFormat =
      "$target `(` $inputs `)` $config attr-dict-with-keyword `:` functional-type($inputs, $results)";
  let extraClassDeclaration = [{
    /// The inputs and then the results.
    SmallVector<Value> getArrays();
    Dimensions getOrder(size_t array);
    /// Null if there is none.
    Value getAliasedInput(size_t result);
  }];
}
