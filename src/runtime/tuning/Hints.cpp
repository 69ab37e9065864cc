#include "src/runtime/tuning/Hints.h"

#include <bit>

#include "src/core/Require.h"

namespace arm_like {

std::vector<cl::NDRange> local_sizes_for(const cl::NDRange &items, size_t max_work_group, CLTunerMode mode) {
    if (items.dimensions() == 0) return {};
    const bool exhaustive = mode == CLTunerMode::EXHAUSTIVE;
    const size_t factor = mode == CLTunerMode::RAPID ? 4 : 2;
    std::array<size_t, 3> most{1, 1, 1};
    for (size_t axis = 0; axis < items.dimensions(); ++axis) most[axis] = std::bit_ceil(items.get()[axis]);
    most[2] = std::min<size_t>(most[2], exhaustive ? 64 : 4);
    const size_t largest = std::min({max_work_group, most[0] * most[1] * most[2], size_t{exhaustive ? 1024U : 512U}});
    const size_t smallest = std::min<size_t>(exhaustive ? 4 : 32, largest / factor);

    std::vector<cl::NDRange> sizes;
    for (size_t z = 1; z <= most[2]; z *= factor)
        for (size_t y = 1; y <= most[1]; y *= factor)
            for (size_t x = 1; x <= most[0]; x *= factor)
                if (x * y * z >= smallest && x * y * z <= largest) sizes.emplace_back(x, y, z);
    return sizes;
}

std::vector<int> batch_size_modifiers(CLTunerMode mode) {
    const int reach = mode == CLTunerMode::RAPID ? 1 : mode == CLTunerMode::NORMAL ? 2 : 4;
    std::vector<int> modifiers;
    for (int size = 1; size <= reach; ++size) modifiers.insert(modifiers.end(), {-size, size});
    return modifiers;
}

TuningHints hints_for(const ClOperator &op, const TuningHints &stored) {
    const auto without_hash = [](const std::string &id) { return id.substr(0, id.rfind('_')); };
    TuningHints hints;
    for (const auto &[id, params] : stored) {
        const auto has_id = [&](const ClOperator::Step &step) { return step.kernel->config_id() == id; };
        if (std::ranges::any_of(op.steps(), has_id)) {
            hints[id] = params;
            continue;
        }
        for (const ClOperator::Step &step : op.steps())
            if (without_hash(step.kernel->config_id()) == without_hash(id))
                hints.emplace(step.kernel->config_id(), params);
    }
    return hints;
}

bool set_hints(ICLKernel &kernel, const TuningHints &hints) {
    const auto found = hints.find(kernel.config_id());
    if (found != hints.end()) kernel.set_lws_hint(found->second.get_lws(), found->second.get_wbsm());
    return found != hints.end();
}

void require_valid_hints(const CLTuningParams &params) {
    const std::array<size_t, 3> lws = local_size_of(params);
    require(std::ranges::max(lws) <= max_hinted_size, "the local size {} is out of range", fmt::join(lws, "x"));
    require(params.get_wbsm() >= -max_wbsm && params.get_wbsm() <= max_wbsm, "wbsm {} is out of range",
            params.get_wbsm());
}

std::array<size_t, 3> local_size_of(const CLTuningParams &params) {
    const cl::NDRange &lws = params.get_lws();
    std::array<size_t, 3> sizes{};
    sizes.fill(lws.dimensions() > 0);
    std::copy_n(lws.get(), lws.dimensions(), sizes.begin());
    return sizes;
}

std::string describe_hints(const CLTuningParams &params) {
    const std::array<size_t, 3> lws = local_size_of(params);
    return (lws[0] > 0 ? fmt::format(" lws {}", fmt::join(lws, "x")) : "") +
           (params.get_wbsm() != 0 ? fmt::format(" wbsm {}", params.get_wbsm()) : "");
}

}  // namespace arm_like
