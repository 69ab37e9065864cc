#include "src/core/CL/WriteWatch.h"

#include <map>
#include <mutex>

namespace arm_like {
namespace {

struct Watches {
    std::mutex mutex;
    std::multimap<cl_mem, WriteWatch *> by_root;  ///< All buffers over the host's memory are under the null root
};

Watches &all_watches() {
    static Watches &watches = *new Watches;  // Outlives the user's statics.
    return watches;
}

}  // namespace

WriteWatch::WriteWatch(const MemoryRange &range) : _range(range) {
    auto &[mutex, by_root] = all_watches();
    const std::scoped_lock lock(mutex);
    by_root.emplace(range.root, this);
}

WriteWatch::~WriteWatch() {
    auto &[mutex, by_root] = all_watches();
    const std::scoped_lock lock(mutex);
    auto entry = by_root.lower_bound(_range.root);
    while (entry->second != this) ++entry;
    by_root.erase(entry);
}

void WriteWatch::report(const MemoryRange &written) {
    auto &[mutex, by_root] = all_watches();
    const std::scoped_lock lock(mutex);
    for (auto [entry, end] = by_root.equal_range(written.root); entry != end; ++entry)
        if (entry->second->_range.intersects(written)) entry->second->_written = true;
}

}  // namespace arm_like
