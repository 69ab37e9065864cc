#pragma once

#include "arm_like/arm_like.h"
#include "tests/validation/support/Scratch.h"

namespace arm_like::test {

/// Moves the program cache to an empty folder while it lives.
struct FreshCache : ScratchFolder {
    FreshCache() {
        CLScheduler::get().compile_context().wait_for_builds();  // Those of earlier tests
        set_program_cache({path()});
    }
    ~FreshCache() { set_program_cache(outer); }

    std::vector<std::filesystem::path> files() const { return {std::filesystem::directory_iterator(path()), {}}; }

    ProgramCacheSettings outer = program_cache();
};

}  // namespace arm_like::test
