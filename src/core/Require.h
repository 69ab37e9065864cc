#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "arm_like/core/Error.h"

namespace arm_like {

/// Kept apart from require(), so that a check that holds costs only its test.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_formatted(fmt::string_view message,
                                                                   fmt::format_args arguments) {
    throw Error(fmt::vformat(message, arguments));
}

/// Throws an Error with this message unless the condition holds. Status::of turns that into `validate`'s result.
/// The arguments are evaluated either way, so a check that every layer makes keeps costly ones behind an `if`.
template <typename... Arguments>
void require(bool condition, fmt::format_string<Arguments...> message, Arguments &&...arguments) {
    if (!condition) throw_formatted(message, fmt::make_format_args(arguments...));
}

}  // namespace arm_like
