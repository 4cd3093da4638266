// FFI handlers that use each part of the interface, written against jaxlib's headers.
#include <atomic>
#include <latch>
#include <memory>
#include <sstream>

#include <xla/ffi/api/ffi.h>

namespace ffi = xla::ffi;

namespace {

using Floats = ffi::Buffer<ffi::F32>;
using FloatResult = ffi::ResultBuffer<ffi::F32>;

ffi::Error scale(Floats x, FloatResult y, float factor) {
  for (size_t i = 0; i < x.element_count(); ++i) y->typed_data()[i] = factor * x.typed_data()[i];
  return ffi::Error::Success();
}

void writeText(const std::string& text, ffi::ResultBuffer<ffi::U8> result) {
  std::fill_n(result->typed_data(), result->element_count(), ' ');
  std::copy_n(text.begin(), std::min(text.size(), result->element_count()), result->typed_data());
}

ffi::Error describeAttributes(ffi::ResultBuffer<ffi::U8> result, bool flag, int8_t small,
                              uint64_t large, double real, std::string_view text,
                              ffi::Span<const int32_t> list, ffi::Dictionary nested) {
  std::ostringstream out;
  out << flag << ' ' << int{small} << ' ' << large << ' ' << real << ' ' << text;
  for (const int32_t number : list) out << ' ' << number;
  out << ' ' << *nested.get<int16_t>("a") << ' '
      << (*nested.get<ffi::Dictionary>("inner")->get<ffi::Span<const double>>("b"))[1] << ' '
      << *nested.get<std::string_view>("z");
  writeText(out.str(), result);
  return ffi::Error::Success();
}

ffi::Error describeArguments(ffi::RemainingArgs arguments, ffi::ResultBuffer<ffi::U8> result) {
  std::ostringstream out;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ffi::AnyBuffer buffer = *arguments.get<ffi::AnyBuffer>(i);
    out << static_cast<int>(buffer.element_type()) << ':';
    for (const int64_t size : buffer.dimensions()) out << size << ',';
  }
  writeText(out.str(), result);
  return ffi::Error::Success();
}

ffi::Error incrementInPlace(Floats x, FloatResult y) {
  if (x.typed_data() != y->typed_data()) return ffi::Error::InvalidArgument("not in place");
  for (size_t i = 0; i < x.element_count(); ++i) y->typed_data()[i] += 1;
  return ffi::Error::Success();
}

ffi::Error refuseNegative(Floats x, FloatResult y) {
  if (x.typed_data()[0] < 0) return {ffi::ErrorCode::kOutOfRange, "a negative number"};
  return scale(x, y, 1);
}

ffi::Error count(ffi::ResultBuffer<ffi::S32> result) {
  static std::atomic<int32_t> calls = 0;
  *result->typed_data() = ++calls;
  return ffi::Error::Success();
}

/// Waits for its tasks, which fill scratch memory.
ffi::Error squareInTasks(Floats x, FloatResult y, ffi::ThreadPool pool,
                         ffi::ScratchAllocator scratch) {
  const size_t size = x.element_count();
  auto* squares = static_cast<float*>(scratch.Allocate(size * sizeof(float), 4).value_or(nullptr));
  if (!squares || pool.num_threads() < 1) return ffi::Error::Internal("no scratch or no threads");
  auto done = std::make_shared<std::latch>(size);
  for (size_t i = 0; i < size; ++i) {
    pool.Schedule([=] {
      squares[i] = x.typed_data()[i] * x.typed_data()[i];
      done->count_down();
    });
  }
  done->wait();
  std::copy_n(squares, size, y->typed_data());
  return ffi::Error::Success();
}

ffi::Future refuseNegativeLater(Floats x, FloatResult y, ffi::ThreadPool pool) {
  ffi::Promise promise;
  ffi::Future future(promise);
  pool.Schedule([=, from = x.typed_data(), to = y->typed_data()]() mutable {
    *to = *from;
    *from < 0 ? promise.SetError(ffi::Error::InvalidArgument("a negative number"))
              : promise.SetAvailable();
  });
  return future;
}

std::atomic<int> liveOffsets = 0;

struct Offset {
  explicit Offset(float value) : value(value) { ++liveOffsets; }
  ~Offset() { --liveOffsets; }

  static inline ffi::TypeId id = {};
  float value;
};

ffi::ErrorOr<std::unique_ptr<Offset>> makeOffset(float value) {
  if (value < 0) return ffi::Unexpected(ffi::Error::Internal("a negative offset"));
  return std::make_unique<Offset>(value);
}

ffi::Error addOffset(Floats x, FloatResult y, Offset* offset) {
  *y->typed_data() = *x.typed_data() + offset->value;
  return ffi::Error::Success();
}

auto floatToFloat() { return ffi::Ffi::Bind().Arg<Floats>().Ret<Floats>(); }

}  // namespace

// NOLINTBEGIN: the macro is jaxlib's.
XLA_FFI_DEFINE_HANDLER_SYMBOL(Scale, scale, floatToFloat().Attr<float>("factor"));
XLA_FFI_DEFINE_HANDLER_SYMBOL(DescribeAttributes, describeAttributes,
                              ffi::Ffi::Bind()
                                  .Ret<ffi::Buffer<ffi::U8>>()
                                  .Attr<bool>("flag")
                                  .Attr<int8_t>("small")
                                  .Attr<uint64_t>("large")
                                  .Attr<double>("real")
                                  .Attr<std::string_view>("text")
                                  .Attr<ffi::Span<const int32_t>>("list")
                                  .Attr<ffi::Dictionary>("nested"));
XLA_FFI_DEFINE_HANDLER_SYMBOL(DescribeArguments, describeArguments,
                              ffi::Ffi::Bind().RemainingArgs().Ret<ffi::Buffer<ffi::U8>>());
XLA_FFI_DEFINE_HANDLER_SYMBOL(IncrementInPlace, incrementInPlace, floatToFloat());
XLA_FFI_DEFINE_HANDLER_SYMBOL(RefuseNegative, refuseNegative, floatToFloat());
XLA_FFI_DEFINE_HANDLER_SYMBOL(Count, count, ffi::Ffi::Bind().Ret<ffi::Buffer<ffi::S32>>());
XLA_FFI_DEFINE_HANDLER_SYMBOL(SquareInTasks, squareInTasks,
                              floatToFloat().Ctx<ffi::ThreadPool>().Ctx<ffi::ScratchAllocator>());
XLA_FFI_DEFINE_HANDLER_SYMBOL(RefuseNegativeLater, refuseNegativeLater,
                              floatToFloat().Ctx<ffi::ThreadPool>());
XLA_FFI_DEFINE_HANDLER_SYMBOL(MakeOffset, makeOffset,
                              ffi::Ffi::BindInstantiate().Attr<float>("offset"));
XLA_FFI_DEFINE_HANDLER_SYMBOL(AddOffset, addOffset, floatToFloat().Ctx<ffi::State<Offset>>());
// NOLINTEND

extern "C" {
void* offsetTypeId() { return &Offset::id; }
const void* offsetTypeInfo() {
  static const ffi::TypeInfo kInfo = ffi::MakeTypeInfo<Offset>();
  return &kInfo;
}
int countOffsets() { return liveOffsets; }
}
