// The configurations of the two attention kernels, and their predicted times.
#include <set>

#include "src/core/Arithmetic.h"
#include "src/device/DeviceModel.h"
#include "src/device/MatrixAtom.h"
#include "src/kernels/attention/AttentionKernel.h"

namespace arm_like {
namespace {

/// How a kernel shares out the work, and what one step of one work-group takes.
struct AttentionShape {
    int group_queries, step_keys, group_size;
    int registers;
    int64_t local_bytes;
    double busy_cycles;     ///< Of the core's busiest resource
    double alone_cycles;    ///< From the step's start to its end, on a core that has nothing else to do
    double end_cycles = 0;  ///< Of the core, for loading the queries and storing the results

    int64_t groups(const AttentionProblem &p) const { return p.heads() * ceil_div(p.queries(), group_queries); }

    /// How many work-groups a core holds at once.
    int together(const DeviceFacts &facts) const {
        const DeviceModel device(facts);
        if (group_size > int64_t(facts.max_work_group) || local_bytes > int64_t(facts.local_bytes)) return 0;
        return std::min<int64_t>({std::max<int64_t>(device.core_local_bytes, facts.local_bytes) / local_bytes,
                                  device.core_items / group_size, device.core_registers / registers / group_size});
    }

    double predict(const AttentionProblem &p, const DeviceFacts &facts) const {
        constexpr double start_cycles = 2500;
        const DeviceModel device(facts);
        const double core_groups = ceil_div(groups(p), device.cores), waves = std::ceil(core_groups / together(facts));
        const double steps =
            std::ceil(std::min<double>(p.keys(), p.seen_share() * p.keys() + group_queries / 2.0) / step_keys);
        const double cycles =
            overlapped(core_groups * (steps * busy_cycles + end_cycles), waves * (steps * alone_cycles + start_cycles));
        return device.launch_us + device.microseconds(overlapped(cycles, device.memory_cycles(p.bytes())));
    }

    AttentionPlan plan(const AttentionProblem &p, const DeviceFacts &facts, const std::string &name, const char *file,
                       CLBuildOptions options) const {
        options.define("GROUP_QUERIES", group_queries).define("STEP_KEYS", step_keys);
        return {name, predict(p, facts), file, options, groups(p), group_size};
    }
};

/// Short sequences fill fewer stages than the pipeline has.
int used_stages(const AttentionProblem &p, int step_keys, int stages) {
    return std::min<int64_t>(stages, ceil_div(p.keys(), step_keys));
}

AttentionShape tensor_shape(const AttentionProblem &p, const DeviceFacts &facts, bool wgmma, int warps, int step_keys,
                            int stages) {
    const int key_panels = ceil_div(p.size(), 64), value_panels = ceil_div(p.value_size(), 64);
    const int terms = round_up(p.size(), 16) + 64 * value_panels;
    const int rows = used_stages(p, step_keys, stages) * (key_panels + value_panels) * step_keys +
                     16 * warps * std::max(key_panels, value_panels);
    const int vectors = rows * (wgmma ? 8 : 9) + (facts.ptx > 0 ? 1 : 2 * warps * step_keys);
    // A warp has one of four schedulers, with its tensor core.
    const double products = step_keys * terms / (wgmma ? 32.0 : 20.0);
    const double softmax = step_keys * (p.mask || p.softcap != 0 ? 10.5 : 6.75) + 32;
    const double loads = 128.0 * step_keys * (key_panels + value_panels) / 32;
    constexpr double in_step = 1.1;  // Warps that share a scheduler and a barrier want the same units at once.
    return {.group_queries = 16 * warps,
            .step_keys = step_keys,
            .group_size = 32 * warps,
            .registers = int(round_up((wgmma ? 32 : 48) + 32 * value_panels + step_keys / 2, 8)),
            .local_bytes = 16 * vectors + 2048,
            .busy_cycles = overlapped(warps / 4.0 * overlapped(products, softmax), loads) * (warps > 4 ? in_step : 1),
            .alone_cycles = ceil_div(warps, 4) * (products + softmax) + 320,
            .end_cycles = 300.0 * warps * value_panels};
}

}  // namespace

std::vector<AttentionPlan> tensor_attention_plans(const AttentionProblem &p, const DeviceFacts &facts) {
    require(facts.tensor_cores != TensorCores::NONE, "the device has no tensor cores");
    require(p.type() != DataType::F32, "F32 does not use them");
    const MatrixAtom &atom = best_atom(facts, p.type(), false);
    const DeviceModel device(facts);
    std::vector<AttentionPlan> plans;
    std::set<int> step_sizes;
    for (const int most : {64, 96, 128, 256}) step_sizes.insert(round_up(even_part(p.keys(), most), 16));
    for (const int warps : {2, 4, 8, 12, 16})
        for (const int step_keys : step_sizes)
            for (const int stages : {2, 3}) {
                if (stages > 2 && p.keys() <= 2 * step_keys) continue;
                const AttentionShape shape = tensor_shape(p, facts, atom.is_asynchronous(), warps, step_keys, stages);
                const int together = shape.together(facts);
                if (shape.group_size % atom.lanes != 0 || together == 0 || shape.registers > device.item_registers)
                    continue;
                const int most_registers = device.core_registers / (together * shape.group_size) / 8 * 8;
                CLBuildOptions options = p.options(8);
                options.define("OPERAND_BYTES", 2)
                    .define("SWIZZLED", atom.is_asynchronous())
                    .define("WGMMA_N", step_keys)
                    .define("STAGES", stages)
                    .define("USED_STAGES", used_stages(p, step_keys, stages))
                    .define("LOCAL_BYTES", shape.local_bytes)
                    .define("MAX_REGISTERS", std::min(most_registers, device.item_registers));
                const std::string name =
                    fmt::format("{} {}x{} stages={}", atom.name, shape.group_queries, step_keys, stages);
                plans.push_back(shape.plan(p, facts, name, "attention/tensor.cl", options));
            }
    require(!plans.empty(), "its keys and values do not fit in {} bytes of local memory", facts.local_bytes);
    return plans;
}

std::vector<AttentionPlan> portable_attention_plans(const AttentionProblem &p, const DeviceFacts &facts) {
    std::vector<AttentionPlan> plans;
    for (const int lanes : {1, 8, 16, 32})
        for (const int item_queries : {1, 2, 4})
            for (const int group_size : {1, 32, 64, 128}) {
                const int runs = ceil_div(p.value_size(), 4 * lanes), queries = group_size / lanes * item_queries;
                // One work-item to a group is for a device that can run no more.
                if ((lanes == 1) != (group_size == 1) ||
                    (lanes == 1 && (item_queries > 1 || facts.max_work_group >= 32)))
                    continue;
                const double loads = p.size() / 4.0 * (4 + item_queries) + 4 * lanes * (runs + item_queries / 2.0);
                const double conversions = p.type() == DataType::F32 ? 0 : 3 * loads;
                const double instructions =
                    item_queries * (4 * p.size() + 16 * lanes * runs + 2 * lanes + 60) + 2 * loads + conversions;
                const AttentionShape shape{.group_queries = queries,
                                           .step_keys = 4 * lanes,
                                           .group_size = group_size,
                                           .registers = std::min(48 + item_queries * (4 * runs + 6), 255),
                                           .local_bytes = 20 * lanes * queries,
                                           .busy_cycles = group_size / 32.0 * overlapped(instructions / 4, 3 * loads),
                                           .alone_cycles = 2 * instructions + 40 * (p.size() / 4.0 + 2 * lanes)};
                const bool spills =
                    lanes > 1 && item_queries > 1 && shape.registers > (facts.is_mobile() ? mobile_registers : 128);
                if (spills || shape.together(facts) == 0) continue;
                plans.push_back(shape.plan(
                    p, facts, fmt::format("fma {}x{} lanes={} queries={}", queries, 4 * lanes, lanes, item_queries),
                    "attention/portable.cl", p.options(4).define("LANES", lanes).define("ITEM_QUERIES", item_queries)));
            }
    require(!plans.empty(), "no work-group fits in {} bytes of local memory", facts.local_bytes);
    return plans;
}

}  // namespace arm_like
