#include "codegen/generate.h"

#include "codegen/control_flow.h"
#include "ir/device_ops.h"
#include "ir/device_orders.h"
#include "ir/transfer_ops.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

Result<std::shared_ptr<std::byte>> makeConstantPool(const BufferPlan& plan) {
  if (plan.constantBytes == 0) return std::shared_ptr<std::byte>();
  std::shared_ptr<std::byte> pool(
      static_cast<std::byte*>(std::aligned_alloc(kBufferAlignment, plan.constantBytes)), std::free);
  if (!pool) {
    return Status(StatusCode::ResourceExhausted,
                  "cannot allocate " + std::to_string(plan.constantBytes) + " bytes for constants");
  }
  for (ConstantOp constant : plan.constants) {
    llvm::copy(toBytes(constant.getElements()), pool.get() + plan.addressOf(constant).offset);
  }
  return pool;
}

std::vector<DeviceOrder> ordersIn(FuncOp function, StringRef attribute) {
  std::vector<DeviceOrder> orders;
  if (auto lists = function->getAttrOfType<mlir::ArrayAttr>(attribute)) {
    for (auto list : lists.getAsRange<mlir::DenseI64ArrayAttr>())
      orders.push_back(list.asArrayRef().vec());
  }
  return orders;
}

Residency describeResidency(FuncOp function, const BufferPlan& plan) {
  Residency residency = {.spillBytes = plan.spillBytes};
  auto staging = function->getAttrOfType<mlir::IntegerAttr>(kStagingAttribute);
  if (!staging) return residency;
  residency.stagingBytes = staging.getInt();
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    residency.filed.push_back(isFiled(type));
  return residency;
}

Program describeInterface(FuncOp function, const BufferPlan& plan) {
  Program program = {.resultDonors = plan.resultDonors,
                     .arenaBytes = plan.arenaBytes,
                     .constantBytes = plan.constantBytes,
                     .partitioning = describePartitioning(function),
                     .residency = describeResidency(function, plan)};
  program.name = function->getParentOfType<mlir::ModuleOp>().getName().value_or("main").str();
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    program.arguments.push_back(toShape(type));
    program.donated.push_back(function.getArgAttr(number, kDonatedAttribute) != nullptr);
  }
  for (Type type : function.getResultTypes()) program.results.push_back(toShape(type));
  return program;
}

}  // namespace

Partitioning describePartitioning(FuncOp function) {
  Partitioning partitioning = {.devices = deviceCountOf(function)};
  auto global = function->getAttrOfType<mlir::TypeAttr>(kGlobalTypeAttribute);
  if (!global) return partitioning;
  auto type = cast<mlir::FunctionType>(global.getValue());
  for (auto [number, each] : llvm::enumerate(type.getInputs())) {
    auto layout = function.getArgAttrOfType<LayoutAttr>(number, kLayoutAttribute);
    partitioning.arguments.push_back({toShape(each), layout.getValue()});
  }
  for (auto [number, each] : llvm::enumerate(type.getResults())) {
    auto layout = function.getResultAttrOfType<LayoutAttr>(number, kLayoutAttribute);
    partitioning.results.push_back({toShape(each), layout.getValue()});
  }
  partitioning.argumentOrders = ordersIn(function, kArgumentOrdersAttribute);
  partitioning.resultOrders = ordersIn(function, kResultOrdersAttribute);
  return partitioning;
}

Result<Program> generate(FuncOp function, PassContext& context, const Target& target,
                         const GenerateOptions& options) {
  const auto& [mostShapeFreeKernels, observer, objectCode] = options;
  BufferPlan plan = planBuffers(function, context);
  Jit jit(target, context.workers);
  StageFunctions functions(jit, context.workers, /*mayBorrow=*/!objectCode && !observer);
  ScheduleBuilder steps(function, plan, functions);
  const bool isBrief = llvm::count_if(function.front(), [&](Operation& op) {
                         return steps.isKernel(&op);
                       }) <= mostShapeFreeKernels;
  auto schedule = std::make_shared<Schedule>();

  auto addCopies = [&](Operation* op) {
    for (Copy copy : plan.copies.lookup(op)) schedule->sequence.push_back(steps.addCopy(copy, op));
  };
  addCopies(function);
  for (Operation& op : function.front()) {
    addCopies(&op);
    if (isa<WhileOp, CaseOp>(op)) {
      FunctionId native = defineControlFlow(&op, plan, steps, jit, context.workers);
      schedule->sequence.push_back(steps.addControlFlow(&op, native));
    } else if (steps.isKernel(&op)) {
      schedule->sequence.push_back(isBrief ? steps.addKernelPreferringShapeFree(&op)
                                           : steps.addKernel(&op));
    }
  }
  std::move(steps).moveInto(*schedule);
  // A target that refuses its call is no bug of ours, whatever code it gives.
  if (Status status = bindCalls(*schedule); !status.ok())
    return Status(StatusCode::InvalidArgument, status.message());

  Result<std::shared_ptr<std::byte>> constants = makeConstantPool(plan);
  if (!constants.ok()) return constants.status();
  schedule->constants = *constants;
  Result<ObjectCode> code = std::move(jit).compile(observer);
  if (!code.ok()) return code.status();
  if (Status status = functions.link(*code, *schedule); !status.ok()) return status;

  Program program = describeInterface(function, plan);
  program.codeBytes = code->bytes();
  program.workers = context.workers;
  program.schedule = std::move(schedule);
  if (objectCode) *objectCode = *std::move(code);
  return program;
}

}  // namespace meshwright
