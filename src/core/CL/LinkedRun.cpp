#include "src/core/CL/LinkedRun.h"

#include <future>
#include <map>
#include <optional>

#include "src/core/CL/DriverCompiler.h"
#include "src/core/CL/Megakernel.h"
#include "src/core/CL/ProgramBuilder.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

/// The private memory that a megakernel may need beyond that of its kernels. More means that it lacks registers.
constexpr size_t most_spilt_bytes = 256;

size_t private_bytes(const CLLaunch &launch, const CLCompileContext &context) {
    return launch.kernel->handle.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(context.get_device());
}

/// The kernels of a run's launches. Those that were built from one program are taken apart once.
class PtxKernels {
public:
    explicit PtxKernels(const CLCompileContext &context) : _context(context) {}

    /// Nothing if the launch cannot be linked.
    std::optional<Link> link_of(const CLLaunch &launch) {
        std::optional<Link> link;
        Status::of([&] { link.emplace(launch, kernel_of(*launch.kernel), _context.facts()); });
        return link;
    }

private:
    const PtxKernel &kernel_of(const CLLaunch::Kernel &kernel) {
        const cl::Program program = kernel.handle.getInfo<CL_KERNEL_PROGRAM>();
        const std::pair key(program(), kernel.name);
        if (!_kernels.contains(key)) _kernels.try_emplace(key, binary_of(program, _context.get_device()), kernel.name);
        return _kernels.at(key);
    }

    const CLCompileContext &_context;
    std::map<std::pair<cl_program, std::string>, PtxKernel> _kernels;
};

/// A megakernel's launch, but for its arguments.
CLLaunch build_megakernel(const CLCompileContext &context, const Megakernel &megakernel) {
    const cl::Program program = build_program(context.context(), context.get_device(), megakernel.program());
    CLLaunch launch{.kernel = std::make_shared<CLLaunch::Kernel>(program, "megakernel"),
                    .global = {megakernel.groups() * megakernel.group_size(), 1, 1},
                    .local = {megakernel.group_size(), 1, 1}};
    size_t needed = 0;
    for (const Link &link : megakernel.links()) needed += private_bytes(*link.launch, context);
    require(private_bytes(launch, context) <= needed + most_spilt_bytes, "it spills");
    return launch;
}

cl::Buffer new_counters(const CLCompileContext &context) {
    std::array<char, Megakernel::counter_bytes> zeros{};
    cl_int code = CL_SUCCESS;
    cl::Buffer counters(context.context(), CL_MEM_COPY_HOST_PTR, zeros.size(), zeros.data(), &code);
    check_cl(code, "allocating a megakernel's counters");
    return counters;
}

}  // namespace

std::string LinkedRun::pattern_of(std::span<const CLLaunch> launches) {
    std::string pattern;
    const auto append = [&](const auto &value) {
        pattern.append(reinterpret_cast<const char *>(&value), sizeof value);
    };
    std::vector<cl_mem> buffers;
    for (const CLLaunch &launch : launches) {
        append(uintptr_t(launch.kernel.get()));
        if (launch.linking == CLLaunch::Linking::NEVER) continue;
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

LinkedRun::LinkedRun(const CLCompileContext &context, std::span<const CLLaunch> launches)
    : _pattern(pattern_of(launches)) {
    for (const CLLaunch &launch : launches) _kernels.push_back(launch.kernel);

    PtxKernels kernels(context);
    std::vector<std::pair<Piece, std::future<CLLaunch>>> builds;
    for (size_t first = 0; first < launches.size(); first += builds.back().first.count) {
        Megakernel megakernel;
        for (const CLLaunch &launch : launches.subspan(first))
            if (const std::optional<Link> link = kernels.link_of(launch); !link || !megakernel.add(*link)) break;
        const size_t count = std::max<size_t>(megakernel.links().size(), 1);
        builds.emplace_back(Piece{first, count},
                            count > 1 ? std::async(std::launch::async, build_megakernel, context, megakernel)
                                      : std::future<CLLaunch>());
    }
    for (auto &build : builds) {
        const Piece &piece = build.first;
        const auto keep = [&] {
            _pieces.push_back({piece.first, piece.count, build.second.get(), new_counters(context)});
        };
        if (piece.count > 1 && Status::of(keep)) continue;
        for (size_t i = 0; i < piece.count; ++i) _pieces.push_back({piece.first + i, 1});
    }
    bind(launches);
}

void LinkedRun::bind(std::span<const CLLaunch> launches) {
    for (auto &[first, count, launch, counters] : _pieces) {
        if (count == 1) {
            launch = launches[first];
            continue;
        }
        std::vector<cl_mem> buffers{counters()};
        for (const CLLaunch &linked : launches.subspan(first, count)) {
            note_buffers(linked, buffers);
            launch.settings.memory_stamp = std::max(launch.settings.memory_stamp, linked.settings.memory_stamp);
        }
        launch.settings.parameters.assign(buffers.size(), {sizeof(cl_mem), true});
        launch.settings.values.assign(reinterpret_cast<const char *>(buffers.data()), buffers.size() * sizeof(cl_mem));
    }
}

void LinkedRun::enqueue(const cl::CommandQueue &queue) const {
    for (const Piece &piece : _pieces) piece.launch.enqueue(queue);
}

}  // namespace arm_like
