#include "codegen/vector_memory.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

namespace meshwright {
namespace {

using llvm::SmallVector;
using llvm::Value;

/// Up to this stride, loading everything and shuffling beats a gather.
constexpr int64_t kShuffledStride = 4;

llvm::Type* withLanes(llvm::Type* scalar, unsigned lanes) {
  return lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes);
}

Value* makeComplex(llvm::IRBuilderBase& builder, llvm::function_ref<Value*(unsigned)> partOf) {
  Value *real = partOf(0), *imaginary = partOf(1);
  Value* pair = llvm::PoisonValue::get(llvm::StructType::get(real->getType(), real->getType()));
  return builder.CreateInsertValue(builder.CreateInsertValue(pair, real, 0), imaginary, 1);
}

bool isPair(Value* value) { return value->getType()->isStructTy(); }

/// Lengthens a vector with arbitrary lanes.
Value* widen(llvm::IRBuilderBase& builder, Value* value, unsigned lanes) {
  if (lanesOf(value) == 1) return builder.CreateVectorSplat(lanes, value);
  return takeLanes(builder, value, 0, lanes);
}

}  // namespace

unsigned lanesOf(Value* value) {
  llvm::Type* type = isPair(value) ? value->getType()->getStructElementType(0) : value->getType();
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Value* takeLanes(llvm::IRBuilderBase& builder, Value* vector, int64_t first, unsigned count,
                 int64_t stride) {
  int64_t lanes = lanesOf(vector);
  if (count == lanes && (lanes == 1 || (first == 0 && stride == 1))) return vector;
  if (isPair(vector)) {
    return makeComplex(builder, [&](unsigned part) {
      return takeLanes(builder, builder.CreateExtractValue(vector, part), first, count, stride);
    });
  }
  if (count == 1) return builder.CreateExtractElement(vector, first);
  SmallVector<int> mask;
  for (unsigned lane = 0; lane < count; ++lane) {
    int64_t source = first + lane * stride;
    mask.push_back(source >= 0 && source < lanes ? source : llvm::PoisonMaskElem);
  }
  return builder.CreateShuffleVector(vector, mask);
}

Value* shuffleLanes(llvm::IRBuilderBase& builder, Value* first, Value* second,
                    llvm::ArrayRef<int> mask) {
  if (isPair(first)) {
    return makeComplex(builder, [&](unsigned part) {
      return shuffleLanes(builder, builder.CreateExtractValue(first, part),
                          builder.CreateExtractValue(second, part), mask);
    });
  }
  int firstLanes = lanesOf(first), lanes = std::max(lanesOf(first), lanesOf(second));
  SmallVector<int> widened(mask);
  for (int& lane : widened) lane += lane >= firstLanes ? lanes - firstLanes : 0;
  first = widen(builder, first, lanes);
  return builder.CreateShuffleVector(first, widen(builder, second, lanes), widened);
}

Value* spreadLanes(llvm::IRBuilderBase& builder, Value* value, unsigned lanes) {
  if (lanesOf(value) == lanes) return value;
  if (!isPair(value)) return builder.CreateVectorSplat(lanes, value);
  return makeComplex(builder, [&](unsigned part) {
    return builder.CreateVectorSplat(lanes, builder.CreateExtractValue(value, part));
  });
}

Value* selectLanes(llvm::IRBuilderBase& builder, Value* condition, Value* onTrue, Value* onFalse) {
  if (!isPair(onTrue)) return builder.CreateSelect(condition, onTrue, onFalse);
  return makeComplex(builder, [&](unsigned part) {
    Value* chosen = builder.CreateExtractValue(onTrue, part);
    return builder.CreateSelect(condition, chosen, builder.CreateExtractValue(onFalse, part));
  });
}

llvm::Type* VectorMemory::storedType() const {
  return element_->isIntegerTy(1) ? builder_.getInt8Ty() : element_;
}

llvm::Align VectorMemory::alignment() const {
  return llvm::Align(element_->getScalarSizeInBits() / 8);
}

Value* VectorMemory::advance(Value* base, int64_t elements) {
  return elements == 0 ? base : builder_.CreateGEP(element_, base, builder_.getInt64(elements));
}

Value* VectorMemory::pointers(const LaneAddresses& at) {
  if (at.offsets) return builder_.CreateGEP(element_, at.base, at.offsets);
  bool isNear = std::abs(at.stride) <= INT32_MAX / at.lanes;
  SmallVector<llvm::Constant*> offsets;
  for (unsigned lane = 0; lane < at.lanes; ++lane) {
    offsets.push_back(
        llvm::ConstantInt::getSigned(builder_.getIntNTy(isNear ? 32 : 64), lane * at.stride));
  }
  return builder_.CreateGEP(element_, at.base, llvm::ConstantVector::get(offsets));
}

/// The addresses of the real or imaginary parts, in units of a part.
LaneAddresses VectorMemory::partOf(const LaneAddresses& at, unsigned part) {
  Value* offsets = nullptr;
  if (at.offsets) {
    offsets = builder_.CreateShl(
        builder_.CreateSExt(at.offsets, withLanes(builder_.getInt64Ty(), at.lanes)), 1);
  }
  Value* base = VectorMemory(builder_, element_->getStructElementType(0)).advance(at.base, part);
  return {base, at.lanes, at.lanes == 1 ? 1 : 2 * at.stride, offsets};
}

/// `base`, or the middle of some zeros if no lane is wanted. That needs no branch, and spares the
/// processor a slow check of pages that are not mapped.
Value* VectorMemory::redirectUnwanted(Value* base, Value* mask) {
  constexpr int64_t kReach = kMostLanes * kShuffledStride * sizeof(double);
  llvm::Module* module = builder_.GetInsertBlock()->getModule();
  auto* type = llvm::ArrayType::get(builder_.getInt8Ty(), 2 * kReach);
  Value* zeros = module->getOrInsertGlobal("zeros", type, [&] {
    auto* global = new llvm::GlobalVariable(*module, type, /*isConstant=*/true,
                                            llvm::GlobalValue::PrivateLinkage,
                                            llvm::Constant::getNullValue(type), "zeros");
    global->setAlignment(llvm::Align(64));
    return global;
  });
  Value* isWanted = lanesOf(mask) > 1 ? builder_.CreateOrReduce(mask) : mask;
  return builder_.CreateSelect(isWanted, base,
                               builder_.CreatePtrAdd(zeros, builder_.getInt64(kReach)));
}

Value* VectorMemory::loadRun(Value* base, unsigned lanes, Value* mask) {
  llvm::Type* type = withLanes(element_, lanes);
  if (!mask) return builder_.CreateAlignedLoad(type, base, alignment());
  return builder_.CreateMaskedLoad(type, base, alignment(), mask,
                                   llvm::Constant::getNullValue(type));
}

/// Loads whole vectors that cover the lanes, the last ending on the last lane, and picks from each.
Value* VectorMemory::loadStrided(const LaneAddresses& at, Value* mask) {
  int64_t lanes = at.lanes, span = (lanes - 1) * std::abs(at.stride) + 1;
  int64_t lowest = at.stride < 0 ? 1 - span : 0;
  Value* gathered = nullptr;
  for (int64_t covered = 0; covered < span; covered += lanes) {
    int64_t start = lowest + std::min(covered, span - lanes);
    SmallVector<int> picks, wanted(lanes, lanes);
    for (int64_t lane = 0; lane < lanes; ++lane) {
      int64_t position = lane * at.stride - start;
      bool isHere = position >= 0 && position < lanes;
      picks.push_back(isHere ? lanes + position : lane);
      if (isHere) wanted[position] = lane;
    }
    Value* runMask = mask ? builder_.CreateShuffleVector(
                                mask, llvm::Constant::getNullValue(mask->getType()), wanted)
                          : nullptr;
    Value* run = loadRun(advance(at.base, start), lanes, runMask);
    gathered = builder_.CreateShuffleVector(gathered ? gathered : run, run, picks);
  }
  return gathered;
}

Value* VectorMemory::load(const LaneAddresses& at, Value* mask) {
  if (element_->isStructTy()) {
    VectorMemory parts(builder_, element_->getStructElementType(0));
    return makeComplex(builder_, [&](unsigned part) { return parts.load(partOf(at, part), mask); });
  }
  if (element_->isIntegerTy(1)) {
    return builder_.CreateIsNotNull(VectorMemory(builder_, storedType()).load(at, mask));
  }
  if (at.offsets || std::abs(at.stride) > std::min<int64_t>(kShuffledStride, at.lanes)) {
    llvm::Type* type = withLanes(element_, at.lanes);
    if (mask) mask = spreadLanes(builder_, mask, at.lanes);
    return builder_.CreateMaskedGather(type, pointers(at), alignment(), mask,
                                       llvm::Constant::getNullValue(type));
  }
  Value* base = mask ? redirectUnwanted(at.base, mask) : at.base;
  if (mask && (at.lanes == 1 || lanesOf(mask) == 1)) mask = nullptr;
  return at.lanes == 1 || at.stride == 1 ? loadRun(base, at.lanes, mask)
                                         : loadStrided({base, at.lanes, at.stride}, mask);
}

void VectorMemory::store(const LaneAddresses& at, Value* value) {
  bool isRun = at.lanes == 1 || (!at.offsets && at.stride == 1);
  if (element_->isStructTy()) {
    VectorMemory parts(builder_, element_->getStructElementType(0));
    Value* values[] = {builder_.CreateExtractValue(value, 0),
                       builder_.CreateExtractValue(value, 1)};
    if (isRun && at.lanes > 1) return parts.storeInterleaved(at.base, values);
    for (unsigned part : {0, 1}) parts.store(partOf(at, part), values[part]);
  } else if (element_->isIntegerTy(1)) {
    VectorMemory(builder_, storedType())
        .store(at, builder_.CreateZExt(value, withLanes(storedType(), at.lanes)));
  } else if (isRun) {
    builder_.CreateAlignedStore(value, at.base, alignment());
  } else if (!at.offsets && at.stride == -1) {
    store({advance(at.base, 1 - int64_t{at.lanes}), at.lanes},
          takeLanes(builder_, value, at.lanes - 1, at.lanes, -1));
  } else if (at.offsets) {
    builder_.CreateMaskedScatter(value, pointers(at), alignment());
  } else {  // Scatter instructions are slower than the stores that they stand for.
    for (unsigned lane = 0; lane < at.lanes; ++lane) {
      store({advance(at.base, lane * at.stride)}, builder_.CreateExtractElement(value, lane));
    }
  }
}

SmallVector<Value*> VectorMemory::loadTransposed(const LaneAddresses& at, unsigned count) {
  SmallVector<Value*> vectors;
  unsigned runsPerVector = at.lanes / count;
  for (unsigned lane = 0; lane < at.lanes; lane += runsPerVector) {
    if (at.stride == count) {
      vectors.push_back(load({advance(at.base, lane * at.stride), at.lanes}));
      continue;
    }
    SmallVector<Value*> runs;
    for (unsigned run = lane; run < lane + runsPerVector; ++run) {
      runs.push_back(load({advance(at.base, run * at.stride), count}));
    }
    vectors.push_back(runs.size() == 1 ? runs[0] : llvm::concatenateVectors(builder_, runs));
  }
  // Each round separates even elements from odd, moving one bit of the position to the front.
  for (unsigned round = 1; round < count; round *= 2) {
    SmallVector<Value*> separated;
    for (unsigned parity : {0, 1}) {
      for (unsigned pair = 0; pair < count; pair += 2) {
        separated.push_back(builder_.CreateShuffleVector(
            vectors[pair], vectors[pair + 1], llvm::createStrideMask(parity, 2, at.lanes)));
      }
    }
    vectors = std::move(separated);
  }
  return vectors;
}

void VectorMemory::storeInterleaved(Value* base, llvm::ArrayRef<Value*> values) {
  unsigned lanes = lanesOf(values[0]), count = values.size();
  Value* all = llvm::concatenateVectors(builder_, values);
  store({base, lanes * count},
        builder_.CreateShuffleVector(all, llvm::createInterleaveMask(lanes, count)));
}

}  // namespace meshwright
