#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "arm_like/core/Error.h"

namespace arm_like {

/// Throws an Error with this message unless the condition holds. Status::of turns that into `validate`'s result.
/// The arguments are evaluated either way, so a check that every layer makes keeps costly ones behind an `if`.
template <typename... Arguments>
void require(bool condition, fmt::format_string<Arguments...> message, Arguments &&...arguments) {
    if (!condition) throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace arm_like
