#include "arm_like/core/ITensor.h"

#include <atomic>

namespace arm_like {

uint64_t new_memory_stamp() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
}

}  // namespace arm_like
