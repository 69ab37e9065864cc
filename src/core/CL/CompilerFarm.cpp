#include "src/core/CL/CompilerFarm.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <thread>

#include "arm_like/core/Error.h"
#include "src/core/CL/DriverCompiler.h"

namespace arm_like {
namespace {

/// Starting a process takes about as long as building these.
constexpr size_t most_building_here = 2;
/// The driver makes contexts one after another but finishes them together: of eight, none is ready for a
/// second. So processes start a few at a time, for as long as programs wait.
constexpr size_t most_starting = 3;
/// One failure may be a process that ended just as it was hired. More mean that processes cannot work here.
constexpr size_t most_failures = 3;

size_t farm_size(const cl::Device &device) {
    if (const char *given = std::getenv("ARM_LIKE_COMPILER_PROCESSES"); given && *given)
        return std::min(std::strtoul(given, nullptr, 10), 256UL);
    // Each has a context, which takes up to half a GiB of the device's memory.
    const size_t by_memory = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() >> 32;
    const size_t size = std::min<size_t>({std::thread::hardware_concurrency(), by_memory, 12});
    return size > 1 ? size : 0;
}

}  // namespace

CompilerFarm &CompilerFarm::of(const cl::Device &device) {
    static std::mutex mutex;
    static auto &farms = *new std::map<cl_device_id, CompilerFarm>;  // Exiting need not wait for the processes.
    const std::scoped_lock lock(mutex);
    return farms.try_emplace(device(), device, farm_size(device)).first->second;
}

cl::Program CompilerFarm::compile(const cl::Context &context, const std::string &source) {
    cl::Program program;
    if (std::unique_ptr<CompilerProcess> process = hire()) {
        const std::optional<std::string> binary = process->compile(source);
        {
            const std::scoped_lock lock(_mutex);
            --_hired;
            take_back(std::move(process), binary.has_value());
        }
        if (binary && !binary->empty() && Status::of([&] { program = load_binary(context, _device, *binary); }))
            return program;
        return compile_source(context, _device, source);
    }
    const Status status = Status::of([&] { program = compile_source(context, _device, source); });
    const std::scoped_lock lock(_mutex);
    --_building_here;
    status.throw_if_error();
    return program;
}

std::unique_ptr<CompilerProcess> CompilerFarm::hire() {
    std::unique_lock lock(_mutex);
    while (_failures_in_a_row < most_failures) {
        std::erase_if(_idle, [](const auto &process) { return process->has_ended(); });
        if (!_idle.empty()) {
            std::unique_ptr<CompilerProcess> process = std::move(_idle.back());
            _idle.pop_back();
            ++_hired;
            return process;
        }
        // While there are processes, a build here would only keep their binaries from being loaded.
        const bool farming = _hired + _starting > 0;
        if (!farming && _building_here < most_building_here) break;
        if (_starting < most_starting && start_process(lock)) continue;
        if (!farming) break;
        _changed.wait(lock);
    }
    ++_building_here;
    return nullptr;
}

bool CompilerFarm::start_process(std::unique_lock<std::mutex> &lock) {
    std::unique_ptr<CompilerProcess> process = CompilerProcess::start(_device, _max_processes);
    if (!process) return false;
    ++_starting;
    lock.unlock();
    const bool ready = process->wait_until_ready();
    lock.lock();
    --_starting;
    take_back(std::move(process), ready);
    return true;
}

void CompilerFarm::take_back(std::unique_ptr<CompilerProcess> process, bool answered) {
    _failures_in_a_row = answered ? 0 : _failures_in_a_row + 1;
    if (answered) _idle.push_back(std::move(process));
    _changed.notify_all();
}

}  // namespace arm_like
