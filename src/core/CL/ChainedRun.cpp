#include "src/core/CL/ChainedRun.h"

#include <deque>
#include <future>
#include <optional>

#include "src/core/Arithmetic.h"
#include "src/core/CL/Chain.h"
#include "src/core/CL/DriverCompiler.h"
#include "src/core/CL/ProgramBuilder.h"

namespace arm_like {
namespace {

/// Longer chains would be slow to assemble, and leave fewer to assemble in parallel.
constexpr size_t longest_chain = 16;
/// The private memory that a chain may need beyond that of its kernels. More means that it lacks registers.
constexpr size_t most_spilt_bytes = 64;

size_t private_bytes(const CLLaunch &launch, const CLCompileContext &context) {
    return launch.kernel->handle.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(context.get_device());
}

/// The links of the launches that can be chained.
class Links {
public:
    Links(const CLCompileContext &context, std::span<const CLLaunch> launches) {
        for (const CLLaunch &launch : launches) {
            std::optional<Chain::Link> &link = _links.emplace_back();
            const Status status = Status::of([&] {
                const cl::Program program = launch.kernel->handle.getInfo<CL_KERNEL_PROGRAM>();
                const PtxKernel &kernel = _kernels.emplace_back(binary_of(program, context.get_device()), launch.kernel->name);
                Chain trial;
                trial.add(link.emplace(launch, kernel, context.facts()));
                trial.program();  // Throws what cannot be rewritten.
            });
            if (!status) link.reset();
        }
    }

    /// The chain that starts at a launch, which may be empty. A long stretch is cut evenly.
    Chain chain_from(size_t first) const {
        const auto start = _links.begin() + first;
        const size_t stretch = std::find(start, _links.end(), std::nullopt) - start;
        Chain chain;
        for (const auto &link : std::span(start, stretch > 0 ? even_part(stretch, longest_chain) : 0))
            if (!chain.add(link.value())) break;
        return chain;
    }

private:
    std::deque<PtxKernel> _kernels;
    std::vector<std::optional<Chain::Link>> _links;
};

/// A chain's launch, but for its arguments.
CLLaunch build_chain(const CLCompileContext &context, const Chain &chain) {
    const cl::Program program = build_program(context.context(), context.get_device(), chain.program());
    CLLaunch launch{.kernel = std::make_shared<CLLaunch::Kernel>(program, "chain"),
                    .global = {chain.groups(context.facts()) * chain.group_size(), 1, 1},
                    .local = {chain.group_size(), 1, 1}};
    size_t needed = 0;
    for (const Chain::Link &link : chain.links()) needed += private_bytes(*link.launch, context);
    require(private_bytes(launch, context) <= needed + most_spilt_bytes, "it spills");
    return launch;
}

}  // namespace

bool ChainedRun::is_supported(const DeviceFacts &facts) {
    return facts.ptx == 90 && facts.tensor_cores == TensorCores::WGMMA;
}

std::string ChainedRun::pattern_of(std::span<const CLLaunch> launches) {
    std::string pattern;
    const auto append = [&](const auto &value) {
        pattern.append(reinterpret_cast<const char *>(&value), sizeof value);
    };
    std::vector<cl_mem> buffers;
    for (const CLLaunch &launch : launches) {
        append(uintptr_t(launch.kernel.get()));
        append(launch.global);
        append(launch.local);
        const std::vector<int> places = note_buffers(launch, buffers);
        for (size_t i = 0, at = 0; i < places.size(); at += launch.settings.parameters[i++].size) {
            append(places[i]);
            if (places[i] < 0) pattern.append(launch.settings.values, at, launch.settings.parameters[i].size);
        }
    }
    return pattern;
}

ChainedRun::ChainedRun(const CLCompileContext &context, std::span<const CLLaunch> launches)
    : _pattern(pattern_of(launches)) {
    std::array<char, Chain::counter_bytes> zeros{};
    cl_int code = CL_SUCCESS;
    _counters = cl::Buffer(context.context(), CL_MEM_COPY_HOST_PTR, zeros.size(), zeros.data(), &code);
    check_cl(code, "allocating a chain's counters");
    for (const CLLaunch &launch : launches) _kernels.push_back(launch.kernel);

    const Links links(context, launches);
    std::vector<std::pair<Piece, std::future<CLLaunch>>> builds;
    for (size_t first = 0; first < launches.size(); first += builds.back().first.count) {
        const Chain chain = links.chain_from(first);
        const size_t count = std::max<size_t>(chain.links().size(), 1);
        builds.emplace_back(Piece{first, count}, count > 1 ? std::async(std::launch::async, build_chain, context, chain)
                                                           : std::future<CLLaunch>());
    }
    for (auto &build : builds) {
        const Piece &piece = build.first;
        const auto keep_chain = [&] { _pieces.push_back({piece.first, piece.count, build.second.get()}); };
        if (piece.count > 1 && Status::of(keep_chain)) continue;
        for (size_t i = 0; i < piece.count; ++i) _pieces.push_back({piece.first + i, 1});
    }
    bind(launches);
}

void ChainedRun::bind(std::span<const CLLaunch> launches) {
    for (auto &[first, count, launch] : _pieces) {
        if (count == 1) {
            launch = launches[first];
            continue;
        }
        std::vector<cl_mem> buffers{_counters()};
        for (const CLLaunch &linked : launches.subspan(first, count)) {
            note_buffers(linked, buffers);
            launch.settings.memory_stamp = std::max(launch.settings.memory_stamp, linked.settings.memory_stamp);
        }
        launch.settings.parameters.assign(buffers.size(), {sizeof(cl_mem), true});
        launch.settings.values.assign(reinterpret_cast<const char *>(buffers.data()), buffers.size() * sizeof(cl_mem));
    }
}

void ChainedRun::enqueue(const cl::CommandQueue &queue) const {
    for (const Piece &piece : _pieces) piece.launch.enqueue(queue);
}

}  // namespace arm_like
