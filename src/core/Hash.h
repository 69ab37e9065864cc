#pragma once

#include <cstdint>
#include <string_view>

namespace arm_like {

/// FNV-1a. Unlike std::hash it is the same in every build, so it may be stored. It can go on from the hash of
/// earlier bytes.
constexpr uint64_t stable_hash(std::string_view bytes, uint64_t hash = 0xcbf29ce484222325) {
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

}  // namespace arm_like
