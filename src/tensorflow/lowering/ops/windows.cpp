#include "tensorflow/lowering/ops/windows.h"

namespace meshwright::tf {
namespace {

/// Keeps products of two within 64 bits.
bool allBetween(ArrayRef<int64_t> numbers, int64_t least) {
  return llvm::all_of(numbers, [&](int64_t each) { return each >= least && each <= INT32_MAX; });
}

}  // namespace

Dimensions listAttribute(NodeLowering& op, std::string_view name, std::optional<int64_t> ones) {
  if (ones && !op.node().attributes.contains(name)) return Dimensions(*ones, 1);
  return llvm::to_vector<6>(op.attribute<std::vector<int64_t>>(name));
}

Windows slideWindows(NodeLowering& op, ArrayRef<int64_t> shape, Dimensions sizes,
                     Dimensions strides, Dimensions dilations) {
  Windows windows{std::move(sizes), std::move(strides), std::move(dilations)};
  for (const Dimensions& steps : {windows.sizes, windows.strides, windows.dilations}) {
    op.require(steps.size() == shape.size() && allBetween(steps, 1),
               "a positive window size, stride and dilation for each axis");
  }
  const auto padding = op.attribute<std::string>("padding");
  auto margins = op.attribute<std::vector<int64_t>>("explicit_paddings", {});
  if (padding != "EXPLICIT") margins.assign(2 * shape.size(), 0);
  op.require(padding == "SAME" || padding == "VALID" || padding == "EXPLICIT",
             "a padding of SAME, VALID or EXPLICIT");
  op.require(margins.size() == 2 * shape.size() && allBetween(margins, 0),
             "two explicit paddings for each axis");
  if (!op.ok()) return windows;

  for (int64_t d = 0; d < std::ssize(shape); ++d) {
    const int64_t stride = windows.strides[d], extent = windows.reachAlong(d) + 1;
    int64_t low = margins[2 * d];
    int64_t positions = (low + shape[d] + margins[2 * d + 1] - extent + stride) / stride;
    if (padding == "SAME") {
      positions = llvm::divideCeilSigned(shape[d], stride);
      low = std::max<int64_t>((positions - 1) * stride + extent - shape[d], 0) / 2;
    }
    op.require(positions >= 0, "a window that fits its padded input");
    windows.low.push_back(low);
    windows.positions.push_back(positions);
  }
  op.requireShape(windows.positions);
  return windows;
}

}  // namespace meshwright::tf
