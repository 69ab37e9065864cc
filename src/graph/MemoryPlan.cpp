#include "src/graph/MemoryPlan.h"

#include <algorithm>
#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like::graph {
namespace {

/// A multiple of every device's cache line.
constexpr size_t tenancy_alignment = 256;

/// Gives each tenancy in turn the lowest address that is free throughout its time.
MemoryPlan first_fit(const std::vector<Tenancy> &tenancies, const std::vector<size_t> &order, size_t max_buffer) {
    MemoryPlan plan{std::vector<MemoryPlan::Address>(tenancies.size())};
    std::vector<std::vector<size_t>> residents;  // Of each buffer, by offset
    for (const size_t i : order) {
        const Tenancy &tenancy = tenancies[i];
        auto &[buffer, offset] = plan.addresses[i];
        for (; buffer < residents.size(); ++buffer, offset = 0) {
            for (const size_t j : residents[buffer]) {
                if (plan.addresses[j].offset >= offset + tenancy.bytes) break;
                if (tenancies[j].first <= tenancy.last && tenancy.first <= tenancies[j].last)
                    offset = std::max(offset, plan.addresses[j].offset + tenancies[j].bytes);
            }
            if (offset + tenancy.bytes <= max_buffer) break;
        }
        residents.resize(std::max(residents.size(), buffer + 1));
        plan.buffers.resize(residents.size());
        plan.buffers[buffer] = std::max(plan.buffers[buffer], offset + tenancy.bytes);
        const auto offset_of = [&](size_t j) { return plan.addresses[j].offset; };
        residents[buffer].insert(std::ranges::upper_bound(residents[buffer], offset, {}, offset_of), i);
    }
    return plan;
}

}  // namespace

size_t MemoryPlan::bytes() const { return std::reduce(buffers.begin(), buffers.end()); }

MemoryPlan plan_memory(std::vector<Tenancy> tenancies, size_t max_buffer) {
    std::vector<size_t> live, order;
    for (size_t i = 0; i < tenancies.size(); ++i) {
        Tenancy &tenancy = tenancies[i];
        tenancy.bytes = round_up(tenancy.bytes, tenancy_alignment);
        live.resize(std::max(live.size(), tenancy.last + 1));
        for (size_t step = tenancy.first; step <= tenancy.last; ++step) live[step] += tenancy.bytes;
        if (tenancy.bytes > 0) order.push_back(i);
    }
    const size_t peak = live.empty() ? 0 : std::ranges::max(live);

    // Largest first is usually tight. Where it is not, the tenancy that reaches highest goes first in the next try.
    std::ranges::sort(order, std::greater{}, [&](size_t i) { return std::pair(tenancies[i].bytes, ~i); });
    MemoryPlan best = first_fit(tenancies, order, max_buffer), last = best;
    for (int tries = 0; tries < 200 && best.bytes() > peak; ++tries) {
        const auto highest = std::ranges::max_element(order, {}, [&](size_t i) {
            return std::pair(last.addresses[i].buffer, last.addresses[i].offset + tenancies[i].bytes);
        });
        std::rotate(order.begin(), highest, highest + 1);
        last = first_fit(tenancies, order, max_buffer);
        if (last.bytes() < best.bytes()) best = last;
    }
    best.peak_live = peak;
    return best;
}

}  // namespace arm_like::graph
