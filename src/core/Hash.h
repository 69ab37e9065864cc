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

/// Tells most names of kernel parameters apart without reading them whole. Lookups may be by any kind of string.
struct NameHash {
    using is_transparent = void;

    uint32_t operator()(std::string_view name) const noexcept {
        const auto at = [&](size_t i) { return i < name.size() ? uint32_t{uint8_t(name[i])} : 0; };
        return uint32_t(name.size()) ^ at(0) << 8 ^ at(name.size() / 2) << 16 ^ at(name.size() - 1) << 24;
    }
};

}  // namespace arm_like
