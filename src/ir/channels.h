// Statistics of each channel of a tensor, as batch normalisation takes them.
#pragma once

#include "ir/formula.h"

namespace meshwright {

/// Moves between tensors of one shape and vectors along one of its dimensions.
class Channels {
 public:
  Channels(TensorBuilder& build, ArrayRef<int64_t> shape, int64_t dimension)
      : build_(build), shape_(shape), dimension_(dimension) {}

  /// How many elements each channel has.
  double population() const {
    double count = 1;
    for (int64_t d : others()) count *= static_cast<double>(shape_[d]);
    return count;
  }

  Term spread(Term vector) {
    return {build_, build_.broadcast(vector.value(), shape_, dimension_)};
  }
  Term sum(Term tensor) {
    return {build_, build_.reduce(PointwiseKind::Add, tensor.value(), others())};
  }
  Term mean(Term tensor) { return sum(tensor) / population(); }

  /// The gradient of a normalised tensor, less what moving its mean and variance takes away.
  /// `along` is the product of the two.
  Term residual(Term gradient, Term normal, Term along) {
    return gradient - spread(mean(gradient)) - normal * spread(mean(along));
  }

 private:
  Dimensions others() const {
    auto dimensions = llvm::to_vector<6>(llvm::seq<int64_t>(std::ssize(shape_)));
    llvm::erase(dimensions, dimension_);
    return dimensions;
  }

  TensorBuilder& build_;
  ArrayRef<int64_t> shape_;
  int64_t dimension_;
};

}  // namespace meshwright
