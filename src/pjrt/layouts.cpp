#include "pjrt/layouts.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <string>

#include "pjrt/function_table.h"
#include "pjrt/handles.h"

namespace meshwright::pjrt {
namespace {

Status unsupportedLayout() {
  return {StatusCode::Unimplemented, "a layout may only reorder the dimensions"};
}

Result<LayoutHandle> fromMinorToMajor(std::span<const int64_t> order, size_t rank) {
  LayoutHandle layout{rank};
  if (!std::ranges::is_permutation(order, layout.majorToMinor())) return unsupportedLayout();
  if (!std::ranges::is_sorted(order, std::greater()))
    layout.reordering.assign(order.rbegin(), order.rend());
  return layout;
}

/// Minor to major, for example `{1,0}`.
void serialize(abi::LayoutSerialize& call) {
  auto text = std::make_unique<std::string>("{");
  const std::vector<int64_t> order = call.subject->majorToMinor();
  for (size_t i = order.size(); i-- > 0;)
    text->append(std::to_string(order[i])).append(i > 0 ? "," : "");
  call.answer = {text->append("}")};
  call.cleanup = abi::Cleanup::deleting(std::move(text));
}

}  // namespace

Result<LayoutHandle> LayoutHandle::from(const abi::Layout* layout, size_t rank) {
  if (layout == nullptr) return LayoutHandle{rank};
  if (layout->kind != abi::Layout::kTiled || layout->tileRanks.size > 0) return unsupportedLayout();
  return fromMinorToMajor(layout->minorToMajor.view(), rank);
}

Result<LayoutHandle> LayoutHandle::parse(std::string_view text, size_t rank) {
  if (text.empty() || text == "{}") return LayoutHandle{rank};
  std::vector<int64_t> order;
  while (text.starts_with(order.empty() ? '{' : ',')) {
    const auto [end, error] =
        std::from_chars(text.data() + 1, text.data() + text.size(), order.emplace_back());
    if (error != std::errc()) return unsupportedLayout();
    text.remove_prefix(end - text.data());
  }
  // What follows a colon packs or tiles the elements, which is the back end's own affair.
  if (text != "}" && !text.starts_with(":E(")) return unsupportedLayout();
  return fromMinorToMajor(order, rank);
}

std::vector<int64_t> LayoutHandle::majorToMinor() const {
  if (!isRowMajor()) return reordering;
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void defineLayoutFunctions(LayoutTable& table) {
  table.define([](abi::LayoutDestroy& call) { delete call.subject; });
  table.define([](abi::LayoutSerialize& call) { serialize(call); });
  table.define(
      [](abi::LayoutDefault& call) { call.answer = new LayoutHandle{call.dimensions.size}; });
  table.define([](abi::LayoutOfBuffer& call) {
    call.answer =
        new LayoutHandle{call.subject->buffer.shape().dimensions.size(), call.subject->reordering};
  });
  table.define([](abi::LayoutsOfArguments& call) {
    call.count = call.subject->description->arguments.layoutList.size();
    call.layouts = call.subject->description->arguments.layoutList.data();
  });
  table.define([](abi::LayoutsOfResults& call) {
    call.count = call.subject->description->results.layoutList.size();
    call.layouts = call.subject->description->results.layoutList.data();
  });
}

}  // namespace meshwright::pjrt
