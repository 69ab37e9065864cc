// Times configurations of the tile core on random layers.
#include <fmt/format.h>

#include <chrono>
#include <deque>
#include <map>

#include "reference/Data.h"
#include "src/operators/ConvSelection.h"
#include "utils/fit/Samples.h"
#include "utils/tool/Timing.h"

namespace arm_like::fit {
namespace {

/// The candidates timed for each layer: the best predicted, among which the model must choose well, and random others,
/// which show the fit what makes a candidate slow.
constexpr size_t best_timed = 6, others_timed = 6;
/// So many layers' programs build while an earlier one's are timed.
constexpr size_t layers_ahead = 3;

Layer random_layer(reference::Random &random, bool bytes) {
    const auto one_of = [&]<typename T>(std::initializer_list<T> choices) {
        return choices.begin()[random.next() % choices.size()];
    };
    const auto width = [&] {
        return one_of({16, 24, 32, 48, 58, 64, 64, 96, 128, 128, 192, 255, 256, 384, 512, 1024, 2048});
    };
    for (;;) {
        const bool volume = random.next() % 3 == 0;
        Layer l{one_of({"f16", "f16", "f16", "tf32", "f32", "f32"}), "wgmma", random.next() % 5 > 0};
        if (random.next() % 5 == 0) l.instructions = l.type == "f32" ? "portable" : "mma";
        if (bytes) l = {one_of({"int8", "int8", "int8+residual"}), "wgmma", true};
        l.batch = one_of({1, 1, 2, 8, 32});
        l.channels = random.next() % 10 == 0 ? one_of({1, 3, 4}) : width();
        l.depth = volume ? one_of({4, 8, 16, 32, 64}) : 1;
        l.side = one_of({7, 10, 14, 19, 28, 35, 40, 56, 64, 80, 112, 160, 224, 320});
        l.filters = width();
        l.groups = l.channels % 32 == 0 && l.filters % 32 == 0 && random.next() % 10 == 0 ? one_of({4, 16}) : 1;
        l.kernel_side = one_of({1, 1, 3, 3, 3, 3, 5, 7});
        l.kernel_depth = volume ? one_of({size_t{1}, size_t{3}, std::min<size_t>(l.kernel_side, 5)}) : 1;
        l.stride = one_of({1, 1, 1, 2});
        const double pixels = l.batch * l.depth * l.side * l.side, outputs = pixels * l.filters / (l.stride * l.stride);
        const double products = outputs * l.channels / l.groups * l.kernel_depth * l.kernel_side * l.kernel_side;
        // From a few launches' time to about half a millisecond.
        const double most = l.type == "f32" ? 8e9 : 6e10;
        if (products > most / 100 && products < most && std::max(outputs, pixels * l.channels) < 7e7) return l;
    }
}

struct DirectConv : CLFunction {
    DirectConv(const ConvProblem &problem, const ITensorPack &tensors) {
        adopt(select_conv(problem, CLScheduler::get().facts(), ConvolutionMethod::DIRECT), tensors);
    }
};

/// A layer's tensors, and a function for each candidate that is to be timed.
class Trial {
public:
    /// The tensors are views of `noise`, since a GPU's clock depends on the data.
    Trial(const Layer &layer, CLScheduler &scheduler, const cl::Buffer &noise, reference::Random &random)
        : _samples{layer}, _scheduler(scheduler), _problem(layer.problem()) {
        const CLScheduler::Scope scope(scheduler);
        _src.allocator()->init(_problem.src.info);
        _weights.allocator()->init(_problem.weights.info);
        for (CLTensor *tensor : {&_residual, &_dst}) tensor->allocator()->init(_problem.dst.info);
        std::vector<CandidateInfo> candidates = configured().candidates();
        _functions.clear();
        std::erase_if(candidates, [](const CandidateInfo &c) { return c.name.find(" teams=") == std::string::npos; });
        for (size_t i = 0; i < best_timed + others_timed && !candidates.empty(); ++i) {
            const auto chosen =
                candidates.begin() + (i < best_timed ? 0 : random.next() % std::min<size_t>(candidates.size(), 40));
            configured().use_candidate(chosen->name);
            candidates.erase(chosen);
        }
        for (CLTensor *tensor : {&_src, &_weights, &_residual})
            tensor->allocator()->import_memory(noise).throw_if_error();
    }

    const Samples &timed() {
        const CLScheduler::Scope scope(_scheduler);
        _dst.allocator()->allocate();
        for (DirectConv &function : _functions)
            _samples.times.emplace_back(function.method(), tool::time_function(function, 1000));
        return _samples;
    }

private:
    CLFunction &configured() {
        ITensorPack tensors{{ACL_SRC_0, &_src}, {ACL_SRC_1, &_weights}, {ACL_DST, &_dst}};
        if (_problem.residual) tensors.add_tensor(ACL_SRC_3, &_residual);
        return _functions.emplace_back(_problem, tensors);
    }

    Samples _samples;
    CLScheduler &_scheduler;
    ConvProblem _problem;
    CLTensor _src, _weights, _residual, _dst;
    std::deque<DirectConv> _functions;
};

}  // namespace

void collect(uint64_t seed, double seconds, bool bytes) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    CLScheduler &usual = CLScheduler::get();
    usual.default_init();
    reference::Random random(seed);
    std::map<bool, CLTensor> noise;  // By whether it is F16
    for (const bool narrow : {false, true}) {
        const size_t count = 1 << 27;
        noise[narrow].allocator()->init(TensorInfo::vector(count, narrow ? DataType::F16 : DataType::F32));
        noise[narrow].allocator()->allocate();
        write_tensor(noise[narrow], random.values(count, narrow));
    }

    fmt::print("# {}, driver {}\n", usual.facts().name, usual.facts().driver);
    std::map<DeviceOptions, CLScheduler> schedulers;
    std::deque<Trial> trials;
    while (std::chrono::steady_clock::now() < end) {
        const Layer layer = random_layer(random, bytes);
        CLScheduler &scheduler = schedulers[layer.device_options()];
        if (!scheduler.is_initialised())
            scheduler.init(
                CLCompileContext(usual.context(), usual.compile_context().get_device(), layer.device_options()));
        trials.emplace_back(layer, scheduler, noise[layer.type == "f16"].cl_buffer(), random);
        if (trials.size() <= layers_ahead) continue;
        fmt::print("{}", to_text(trials.front().timed()));
        std::fflush(stdout);
        trials.pop_front();
    }
}

}  // namespace arm_like::fit
