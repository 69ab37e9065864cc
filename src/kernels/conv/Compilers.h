// What the cost models know of other GPUs' compilers, from the listings of utils/check_compilers.py.
#pragma once

#include "arm_like/core/Types.h"
#include "src/device/DeviceModel.h"

namespace arm_like {

/// Whether Mesa compiles for a Mali. It stands for Mesa's other mobile GPUs too, but for Adreno.
inline bool is_panfrost(const DeviceFacts &facts) {
    return facts.is_mobile() && facts.target != GPUTarget::ADRENO && !facts.forced_inlining;
}

/// Whether tiles keep to what Panfrost's allocator fits. With Arm's driver those of F32 need not, as Arm's own library
/// uses such tiles. For other types, Panfrost is the only compiler for a Mali whose output has been seen.
inline bool fits_panfrost(const DeviceFacts &facts, DataType type) {
    return is_panfrost(facts) || (facts.is_mali() && type != DataType::F32);
}

/// The registers that such tiles can have. The Raspberry Pi's compiler needs more for itself.
inline int panfrost_budget(const DeviceFacts &facts) { return facts.is_mali() ? mobile_registers : 52; }

/// What Panfrost adds to each load. It puts no offset into the instruction, and so works out every address in 64 bits.
inline constexpr double panfrost_address_instructions = 5;

/// The registers that a depthwise kernel's arrays can take before it spills. Intel's compiler keeps a quarter for its
/// messages and addresses.
inline int depthwise_registers(const DeviceFacts &facts) {
    return DeviceModel(facts).item_registers * (facts.target == GPUTarget::INTEL ? 3 : 4) / 4;
}

}  // namespace arm_like
