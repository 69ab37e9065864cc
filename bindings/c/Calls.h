#pragma once

#include <fmt/format.h>

#include <span>

#include "arm_like/c_api.h"
#include "arm_like/graph/OnnxModel.h"

struct arm_like_device {
    arm_like::CLScheduler scheduler;
    std::shared_ptr<arm_like::IMemoryManager> memory = std::make_shared<arm_like::IMemoryManager>();
};

/// What the calls of the C interface share.
namespace arm_like::c {

inline thread_local std::string last_failure;

/// Turns whatever `call` throws into a status.
template <typename Call>
arm_like_status guarded(const Call &call) noexcept try {
    try {
        call();
        return ARM_LIKE_OK;
    } catch (const std::bad_alloc &) {
        throw;
    } catch (const std::exception &error) {
        last_failure = error.what();
        return ARM_LIKE_FAILED;
    }
} catch (...) {
    last_failure = "out of memory";  // Short enough to need none
    return ARM_LIKE_OUT_OF_HOST_MEMORY;
}

template <typename T>
T *given(T *pointer, std::string_view what) {
    if (!pointer) throw Error(fmt::format("{} is null", what));
    return pointer;
}

template <typename T>
std::span<T> given_list(T *first, size_t count, std::string_view what) {
    return {count > 0 ? given(first, what) : first, count};
}

inline graph::Shape shape_of_tensor(const arm_like_tensor &tensor) {
    if (tensor.rank < 0 || tensor.rank > ARM_LIKE_MAX_RANK) throw Error(fmt::format("its rank is {}", tensor.rank));
    return {tensor.shape, tensor.shape + tensor.rank};
}

}  // namespace arm_like::c
