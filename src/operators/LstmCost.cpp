#include "src/operators/LstmCost.h"

#include <bit>
#include <cmath>
#include <set>

#include "src/device/DeviceModel.h"

namespace arm_like {
namespace {

/// What the model assumes of a family. NVIDIA's numbers are fitted to an H100; the others are estimates from
/// published figures.
struct LstmMachine {
    double launch_us;
    double lanes;          ///< Multiply-adds a clock in one compute unit
    double cache_bytes;    ///< What a compute unit reads from the shared cache in a clock
    int saturating_items;  ///< The work-items that keep a compute unit busy
    int max_threads;       ///< In a work-group that uses many registers
};

LstmMachine lstm_machine(const DeviceFacts &facts) {
    const auto threads = [&](int most) { return static_cast<int>(std::min<size_t>(facts.max_work_group, most)); };
    if (facts.target == GPUTarget::NVIDIA) return {5, 128, 32, 256, threads(512)};
    if (facts.is_cpu()) return {30, 8, 8, 1, threads(64)};
    if (facts.has_fast_local_memory()) return {10, 64, 24, 256, threads(256)};
    return {40, 32, 8, 128, threads(64)};
}

constexpr double cache_latency = 300;  // Clocks, as all times below

double step_product_clocks(const StepTiling &t, int64_t units, int64_t vectors, const LstmShape &shape,
                           const DeviceFacts &facts) {
    const LstmMachine machine = lstm_machine(facts);
    const int64_t groups = ceil_div(units, t.group_units) * ceil_div(shape.batch, t.sequences) * shape.planes;
    const auto items = double(ceil_div(groups, facts.compute_units) * t.threads());  // On the busiest compute unit
    const auto blocks = double(ceil_div(vectors, t.parts));
    // Each block costs its products, and about two of them for each word loaded.
    const double instructions =
        blocks * (double(shape.gates()) * shape.vector_size() * t.sequences + 8 * (shape.gates() + t.sequences)) +
        (t.parts > 1 ? 30 * t.sequences : 0) + 150 * ceil_div(t.sequences, t.parts);
    const double arithmetic = 1.6 * std::max<double>(items, machine.saturating_items) * instructions / machine.lanes;
    // Weights too large for the cache come from memory at every step.
    const bool cached = double(shape.block_bytes() * units * vectors * shape.planes) < 300e3 * facts.compute_units;
    const double read_rate = machine.cache_bytes * (cached ? 1 : 0.4);
    const double reading = items * blocks * (shape.block_bytes() + 16.0 * t.sequences / t.group_units) / read_rate;
    const double waiting = facts.is_cpu() ? 0 : cache_latency * (3 + 0.8 * blocks) + 10 * t.parts;
    return std::max(arithmetic, reading) + waiting;
}

/// Gives the weights to registers, then to local memory. False if even the rest of the kernel does not fit.
bool place_weights(ResidentTiling &t, const LstmShape &shape, const DeviceFacts &facts) {
    const int64_t neurons = t.neurons_per_item(), block_registers = shape.block_bytes() / 4;
    const int64_t letters = ceil_div(shape.hidden_vectors() * t.sequences, t.threads()) * (1 + shape.stacked);
    if (neurons > 4 || (t.uses_mail(shape) && letters > 12)) return false;

    const DeviceModel device(facts);
    const int64_t registers = facts.is_cpu()
                                  ? 0
                                  : std::min<int64_t>(facts.is_mobile() ? mobile_registers : device.item_registers,
                                                      device.core_registers / round_up(t.threads(), 128) / 8 * 8);
    // Intel's compiler needs a few more, and so does Mesa's for Radeons.
    const int64_t fixed = facts.target == GPUTarget::AMD || facts.target == GPUTarget::INTEL ? 46 : 38;
    const int64_t spare = registers - fixed - 20 * neurons - (t.uses_mail(shape) ? 4 * letters : 0);
    // Those counts are NVIDIA's. A mobile GPU has room for one neuron and one block, which saves it a launch a step.
    const bool always_fits = facts.is_cpu() || (facts.is_mobile() && neurons == 1);
    if (spare < block_registers && !always_fits) return false;
    t.register_blocks = static_cast<int>(std::clamp<int64_t>(spare / block_registers, 1, t.blocks(shape)));

    const int64_t free_bytes = int64_t(facts.local_bytes) - t.local_bytes(shape, facts);
    if (facts.has_fast_local_memory())
        t.local_blocks = static_cast<int>(std::clamp<int64_t>(free_bytes / (shape.block_bytes() * t.threads()), 0,
                                                              t.blocks(shape) - t.register_blocks));
    return free_bytes >= 0;
}

double resident_product_clocks(const ResidentTiling &t, const LstmShape &shape, const DeviceFacts &facts) {
    const LstmMachine machine = lstm_machine(facts);
    const auto blocks = double(t.blocks(shape)),
               threads = double(facts.is_cpu() ? t.threads() : round_up(t.threads(), 128));
    const auto passes = double(ceil_div(t.sequences, t.pass(shape)));
    // The rates are for blocks of four gates. One matrix instruction takes two.
    const double size = double(shape.packed_gates()) / 4, instructions = double(ceil_div(shape.packed_gates(), 2)) / 2;
    const double arithmetic =
        shape.tensor_cores
            ? passes * (60 + blocks * std::max(18.0, instructions * threads * (t.sequences > 4 ? 0.24 : 0.18)))
            : passes * 30 + 1.35 * t.sequences * (16 * size * blocks + 2) * threads / machine.lanes;
    // Each pass reads again the weights that are not in registers. With the cache to itself, a unit reads twice as
    // fast.
    const double streamed = blocks - t.register_blocks - t.local_blocks;
    const double cache_bytes =
        machine.cache_bytes * (2 * t.groups(shape) * t.clusters * shape.planes <= facts.compute_units ? 2 : 1);
    const double streaming = streamed * std::max(shape.block_bytes() * t.threads() / cache_bytes, cache_latency / 2);
    return 100 + threads / 4 + arithmetic + passes * (t.local_blocks * std::max(size * threads / 2, 100.0) + streaming);
}

double resident_update_clocks(const ResidentTiling &t, const LstmShape &shape, const DeviceFacts &facts) {
    const int summands = t.summands(shape), neurons = t.sequences * t.group_units;
    const double waiting = t.neurons_per_item() * (200 + (t.adders > 1 ? 130 + 3 * summands : 12 * summands));
    return std::max(waiting, neurons * (20.0 * summands + 100) / lstm_machine(facts).lanes + 200);
}

double resident_exchange_clocks(const ResidentTiling &t, const LstmShape &shape, const DeviceFacts &facts) {
    const double box = 16.0 * shape.hidden_vectors() * t.sequences / lstm_machine(facts).cache_bytes;
    if (t.groups(shape) == 1) return shape.stacked ? 60 + 700 / double(t.lag(shape)) + box : 0;
    const bool splits_lines = !std::has_single_bit(unsigned(t.group_units));
    return (t.groups(shape) < 16 ? 700 : 800) + 40 * std::sqrt(t.groups(shape)) + (splits_lines ? 120 : 0) +
           box * (shape.stacked ? 2 : 1);
}

double resident_us(const ResidentTiling &t, const LstmShape &shape, int64_t steps, const DeviceFacts &facts) {
    const LstmMachine machine = lstm_machine(facts);
    const double step = resident_exchange_clocks(t, shape, facts) + resident_product_clocks(t, shape, facts) +
                        resident_update_clocks(t, shape, facts);
    const double loading =
        (t.register_blocks + t.local_blocks) * t.threads() * shape.block_bytes() / (machine.cache_bytes / 2);
    const auto rounds = double(ceil_div(t.tiles(shape), t.clusters));
    // A CPU's threads can be descheduled at any time, which makes waiting for them a bad bet.
    const double risk = facts.is_cpu() && t.uses_mail(shape) ? 1000.0 * steps : 0;
    return (loading + rounds * (1000 + steps * shape.phases() * step)) / facts.clock_mhz +
           machine.launch_us * (t.uses_mail(shape) ? 1.5 : 1) + risk;
}

/// How many of a layer's units a work-group might take: round numbers, all of them, and the fewest that leave every
/// work-group a compute unit.
std::set<int> group_unit_choices(const LstmShape &shape, const DeviceFacts &facts) {
    const int64_t width = shape.hidden_vectors() * shape.vector_size(), grain = shape.tensor_cores ? 8 : 2;
    const int64_t thinnest = ceil_div(width, std::max<int64_t>(1, facts.compute_units / shape.planes));
    std::set<int> choices;
    for (const int64_t units : std::initializer_list<int64_t>{4, 8, 16, 24, 32, 48, 64, 128, thinnest, width})
        choices.insert(static_cast<int>(round_up(std::min(units, width), grain)));
    return choices;
}

}  // namespace

std::vector<Timed<StepTiling>> step_tilings(const LstmShape &shape, const DeviceFacts &facts, double products_us) {
    const LstmMachine machine = lstm_machine(facts);
    std::vector<Timed<StepTiling>> tilings;
    // A sequence takes four sums, a pointer and a vector, beside the 16 registers of a block of weights.
    const int most_sequences = facts.is_mobile() ? 4 : 8;
    for (int sequences = 1; sequences <= most_sequences && sequences < 2 * shape.batch; sequences *= 2) {
        if (ceil_div(shape.batch, sequences) > 65535) continue;
        for (int threads = std::bit_floor<unsigned>(std::min(machine.max_threads, 64));
             threads <= std::min(machine.max_threads, 256); threads *= 2) {
            for (int group_units = std::min(threads, 4); group_units <= std::min(threads, 64); group_units *= 2) {
                const StepTiling t{group_units, threads / group_units, sequences};
                if (t.parts > 1 && (facts.is_mali() ||
                                    t.parts > std::max(shape.gate_vectors(), shape.projected ? shape.units / 4 : 0) ||
                                    size_t(16 * threads) * sequences + 16 > facts.local_bytes))
                    continue;
                double clocks = step_product_clocks(t, shape.units, shape.gate_vectors(), shape, facts);
                if (shape.normalised) clocks += 4 * cache_latency * ceil_div(shape.units, threads);
                if (shape.projected)
                    clocks += step_product_clocks(t, shape.projection_units(),
                                                  ceil_div(shape.units, shape.vector_size()), shape, facts);
                // The host enqueues the next launch meanwhile, so the longer of the two counts most.
                const double own = machine.launch_us * (1 + shape.normalised + shape.projected);
                const double host = own + (shape.product_apart ? shape.planes * machine.launch_us : 0),
                             device = own * 0.4 + clocks / facts.clock_mhz + products_us;
                tilings.push_back({t, shape.phases() * (std::max(host, device) + 0.1 * std::min(host, device))});
            }
        }
    }
    return tilings;
}

std::vector<Timed<ResidentTiling>> resident_tilings(const LstmShape &shape, int64_t steps, const DeviceFacts &facts) {
    require(!shape.projected && !shape.normalised, "a projection or a layer norm would need a second exchange a step");
    require(!facts.is_mali(), "local memory is slow on this device");
    const bool can_mail = facts.has_device_fence();
    const int max_threads = lstm_machine(facts).max_threads, grain = shape.tensor_cores ? 4 : 1;

    std::vector<Timed<ResidentTiling>> tilings;
    std::set<int> tile_sizes;
    for (const int size : {1, 2, 4, 6, 8, 12, 16, 24, 32})
        tile_sizes.insert(static_cast<int>(std::min<int64_t>(size, shape.batch)));
    for (const int group_units : group_unit_choices(shape, facts)) {
        std::set<int> part_counts;
        for (const int threads : {64, 128, 256, 384, 512})
            if (const int most = std::min(threads, max_threads) / group_units / grain * grain; most > 0)
                part_counts.insert(static_cast<int>(round_up(even_part(shape.gate_vectors(), most), grain)));
        for (const int sequences : tile_sizes) {
            for (const int parts : part_counts) {
                ResidentTiling t{group_units, parts, sequences, 1};
                // Work-groups that wait for each other must all fit on the device at once.
                const int64_t room = facts.compute_units / (t.groups(shape) * shape.planes), tiles = t.tiles(shape);
                if (t.uses_mail(shape) && (!can_mail || room == 0)) continue;
                t.clusters = static_cast<int>(even_part(tiles, std::max<int64_t>(room, 1)));
                // Where the partial sums are many and work-items are idle, four lanes share the adding.
                if (facts.ptx > 0 && t.summands(shape) >= 12 && 4 * round_up(sequences * group_units, 8) <= t.threads())
                    t.adders = 4;
                if (place_weights(t, shape, facts)) tilings.push_back({t, resident_us(t, shape, steps, facts)});
            }
        }
    }
    require(!tilings.empty(), "{}",
            can_mail ? "the state of a step does not fit on chip"
                     : "one work-group is too few, and several cannot exchange state on this device");
    return tilings;
}

}  // namespace arm_like
