#include "src/core/CL/Megakernel.h"

#include "src/core/Arithmetic.h"
#include "src/core/CL/MegakernelPtx.h"

namespace arm_like {
namespace {

using namespace fmt::literals;
namespace ptx = megakernel_ptx;

/// More bodies would be slow to assemble, and leave fewer megakernels to assemble in parallel. More links might have
/// more buffers than a kernel can take.
constexpr size_t most_bodies = 16, most_megakernel_links = 96;
/// About what a core loads during the wait for a link. More would hold up the first inputs.
constexpr size_t early_bytes = 32 << 10;

bool suits_all(std::span<const Link> links, size_t group_size) {
    return std::ranges::all_of(links, [&](const Link &link) { return link.seating(group_size).seats > 0; });
}

std::string seat_code(size_t warps, size_t seats) {
    if (seats == 1) return std::string(ptx::only_seat);
    const size_t fours = warps % 4 ? warps / 4 * 4 : 0, others = warps - fours;
    const auto inverse = [](size_t divisor) { return divisor ? ceil_div(1024, divisor) : 0; };
    return fmt::format(ptx::several_seats, "all_fours"_a = fours * seats, "fours"_a = fours, "others"_a = others,
                       "inverse_fours"_a = inverse(fours), "inverse_others"_a = inverse(others));
}

std::string await_code(const char *zero_if_it_draws) {
    return fmt::format(ptx::await, "zero_if_it_draws"_a = zero_if_it_draws);
}

class MegakernelWriter {
public:
    explicit MegakernelWriter(const Megakernel &megakernel)
        : _groups(megakernel.groups()), _group_size(megakernel.group_size()) {
        for (const Link &link : megakernel.links()) {
            const int first_new_buffer = int(_buffers.size());
            _entries.push_back({link, _jobs, note_buffers(*link.launch, _buffers), first_new_buffer});
            _jobs += link.jobs;
        }
    }

    std::string program() {
        std::string bodies, parameters = ".param .u64 .ptr .global .align 4 counters";
        size_t local_bytes = 16;
        for (size_t i = 0; i < _entries.size(); ++i) {
            if (_entries[i].body < 0) bodies += body_code(i);
            const Link &link = _entries[i].link;
            local_bytes = std::max(local_bytes, link.seating(_group_size).seats * link.local_bytes);
        }
        for (size_t i = 0; i < _buffers.size(); ++i)
            parameters += fmt::format(",\n.param .u64 .ptr .global .align 1 buffer{}", i);
        return fmt::format(ptx::program, "version"_a = _entries.front().link.kernel->version(),
                           "parameters"_a = parameters, "group_size"_a = _group_size, "local_bytes"_a = local_bytes,
                           "arguments"_a = _registers + 1, "jobs"_a = _jobs, "groups"_a = _groups,
                           "last_link"_a = _entries.back().first_job, "links"_a = links_code(0, _entries.size()),
                           "bodies"_a = bodies);
    }

private:
    struct Entry {
        /// The code that sets a 64-bit register to some bytes of an argument, with {} for the register.
        std::string read(size_t argument, size_t offset, size_t bytes) const {
            return places.at(argument) >= 0
                       ? fmt::format("ld.param.u64 {{}}, [buffer{}];\n", places[argument])
                       : fmt::format("mov.b64 {{}}, {:#x};\n", link.argument_bits(argument, offset, bytes));
        }

        /// Whether it may run up to its await_inputs at once: no earlier link uses what it touches until then.
        bool may_start_early() const {
            const uint32_t early = link.kernel->early_arguments();
            for (size_t i = 0; i < places.size(); ++i)
                if (early >> i & 1 && places[i] < first_new_buffer) return false;
            return early != 0;
        }

        const Link &link;
        size_t first_job;
        std::vector<int> places;  ///< From note_buffers
        int first_new_buffer;     ///< The first place that no earlier link has
        int body = -1;            ///< The number of the first link that has it
        std::string arguments{};  ///< The code that sets those that its body takes from registers
    };

    /// Writes the body of a link, and gives it to the later ones that can share it.
    std::string body_code(size_t first) {
        const Link &link = _entries[first].link;
        const bool may_start_early = _entries[first].may_start_early();
        std::vector<Entry *> sharers;
        for (Entry &entry : std::span(_entries).subspan(first))
            if (entry.link.has_code_of(link) && entry.may_start_early() == may_start_early)
                sharers.emplace_back(&entry)->body = int(first);

        size_t registers = 0;
        const auto read = [&](const std::string &target, size_t argument, size_t offset, size_t bytes) {
            const auto read_by = [&](const Entry *entry) { return entry->read(argument, offset, bytes); };
            if (std::ranges::count(sharers, read_by(sharers[0]), read_by) == std::ssize(sharers))
                return fmt::format(fmt::runtime(read_by(sharers[0])), target);
            const std::string name = fmt::format("%argument{}", registers++);
            _registers = std::max(_registers, registers);
            for (Entry *entry : sharers) entry->arguments += fmt::format(fmt::runtime(read_by(entry)), name);
            return fmt::format("mov.b64 {}, {};", target, name);
        };

        const auto [seats, turns] = link.seating(_group_size);
        const bool early = may_start_early && turns == 1;
        const size_t group_size = link.launch->local[0];
        const std::string kernel = link.kernel->within({.local_id = "%own_id",
                                                        .group_id = "%group",
                                                        .group_size = group_size,
                                                        .groups = link.groups,
                                                        .local_memory = "%memory",
                                                        .first_barrier = "%barriers",
                                                        .end = "END_GROUP",
                                                        .await_inputs = early ? await_code("%seat") : "",
                                                        .early_bytes = early ? early_bytes / seats : 0,
                                                        .read = read});
        const std::string next_turn = fmt::format(ptx::next_turn, "turns"_a = turns,
                                                  "free_local_memory"_a = link.local_bytes ? "@%is bar.sync 0;\n" : "");
        return fmt::format(
            ptx::body, "body"_a = first, "await"_a = early ? "" : fmt::format(ptx::await_together, await_code("%item")),
            "seat"_a = seat_code(link.warps, seats), "seats"_a = seats, "seated_warps"_a = seats * link.warps,
            "jobs"_a = link.jobs, "groups"_a = link.groups, "local_bytes"_a = link.local_bytes,
            "barriers"_a = link.kernel->barriers(), "group_size"_a = group_size,
            "spare_items"_a = group_size % 32 ? "@%is bra END_GROUP;\n" : "", "kernel"_a = kernel,
            "next_turn"_a = turns > 1 ? next_turn : "");
    }

    /// Leads a job of one of these links to its body.
    std::string links_code(size_t first, size_t end) const {
        if (const size_t middle = (first + end) / 2; middle > first)
            return fmt::format(ptx::find_link, "first_job"_a = _entries[middle].first_job, "link"_a = middle,
                               "earlier"_a = links_code(first, middle), "later"_a = links_code(middle, end));
        const Entry &entry = _entries[first];
        return fmt::format(ptx::link, "first_job"_a = entry.first_job, "arguments"_a = entry.arguments,
                           "body"_a = entry.body);
    }

    size_t _groups, _group_size;
    std::vector<cl_mem> _buffers;
    std::vector<Entry> _entries;
    size_t _jobs = 0;
    size_t _registers = 0;  ///< The most that a body takes arguments from
};

}  // namespace

bool Megakernel::add(const Link &link) {
    const bool is_new = std::ranges::none_of(_links, [&](const Link &other) { return other.has_code_of(link); });
    if (_links.size() == most_megakernel_links || (is_new && _bodies == most_bodies)) return false;
    _links.push_back(link);
    if (!suits_all(_links, group_size())) {
        _links.pop_back();
        return false;
    }
    _bodies += is_new;
    return true;
}

std::string Megakernel::program() const { return MegakernelWriter(*this).program(); }

size_t Megakernel::group_size() const {
    // Registers are worth more than work-items that no link would use.
    const auto seats_as_many = [](const Link &link) {
        const Link::Seating narrow = link.seating(narrow_group);
        return narrow.seats > 0 && narrow.turns == link.seating(wide_group).turns;
    };
    return suits_all(_links, wide_group) && !std::ranges::all_of(_links, seats_as_many) ? wide_group : narrow_group;
}

size_t Megakernel::groups() const {
    size_t jobs = 0;
    for (const Link &link : _links) jobs += link.jobs;
    return std::min(jobs, _links.front().cores);
}

}  // namespace arm_like
