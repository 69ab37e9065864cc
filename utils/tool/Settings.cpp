#include "utils/tool/Settings.h"

#include <fmt/format.h>

#include <map>

#include "utils/tool/Flags.h"

namespace arm_like::tool {
namespace {

CLCompileContext dry_context(const cl::Device &device, const DeviceOptions &options,
                             const CLCompileContext::Observer &observer) {
    DeviceFacts facts = query_facts(device, options);
    if (!facts.profile.empty()) {
        facts = with_tensor_cores(profile_facts(facts.profile), options.tensor_cores);
        if (options.portable && facts.ptx > 0) throw Error("for portable kernels on an NVIDIA GPU, use --profile t4");
    }
    return {cl::Context(device), device, facts, observer};
}

}  // namespace

void Settings::add_flags(CLI::App &app) {
    app.add_option("--device", device, "Index or part of the name; also ARM_LIKE_DEVICE. Default: the best GPU");
    add_choice(app, "--type", given_precision,
               {{"f32", Precision::F32},
                {"tf32", Precision::TF32},
                {"f16", Precision::F16},
                {"bf16", Precision::BF16},
                {"int8", Precision::INT8}},
               "f32 is strict; tf32 is F32 tensors with fast math; f16 and bf16 sum in F32; int8 is quantised");
    app.add_flag("--portable", device_options.portable, "No vendor instructions, and only the reported limits");
    app.add_flag("--fast-math", given_fast_math,
                 "With f16, multiply in F16 where the device can; with f32, it is tf32");
    app.add_option("--profile", device_options.profile,
                   "Choose kernels as for this GPU, and keep within its limits; also ARM_LIKE_PROFILE")
        ->transform(CLI::IsMember(profile_names(), CLI::ignore_case));
    add_choice(app, "--tensor-cores", device_options.tensor_cores,
               {{"wgmma", TensorCores::WGMMA}, {"mma", TensorCores::MMA}, {"none", TensorCores::NONE}},
               "The strongest matrix instructions to use");
    app.add_option("--tuning", tuning_file, "Use the tuning results in this file; `tune` adds to it");
    app.add_flag("--verbose", verbose, "Say which kernels were chosen, and why the others declined");
}

std::string Settings::precision_name() const {
    return std::array{"f32", "tf32", "f16", "bf16", "int8"}.at(size_t(precision()));
}

DataType Settings::data_type(DataType otherwise) const {
    if (!given_precision) return otherwise;
    if (is_int8()) throw Error("--type int8 is for conv, pool and matmul on random data. A model has its own types");
    return std::array{DataType::F32, DataType::F32, DataType::F16, DataType::BFLOAT16}.at(size_t(precision()));
}

CLScheduler &Settings::scheduler() const {
    static auto &schedulers = *new std::map<std::pair<std::string, DeviceOptions>, CLScheduler>;
    CLScheduler &found = schedulers[{device, device_options}];
    if (!found.is_initialised() && observer) found.init(dry_context(find_device(device), device_options, observer));
    if (!found.is_initialised()) {
        found.init(find_device(device), device_options);
        if (!found.facts().fault.empty()) fmt::print(stderr, "warning: in the driver check, {}\n", found.facts().fault);
    }
    found.set_tuner(tuner());
    return found;
}

CLTuner *Settings::tuner() const {
    static std::map<std::string, std::unique_ptr<CLTuner>> tuners;
    if (tuning_file.empty()) return nullptr;
    std::unique_ptr<CLTuner> &found = tuners[tuning_file];
    if (!found) {
        auto loaded = std::make_unique<CLTuner>(false);
        loaded->load_from_file(tuning_file);
        found = std::move(loaded);
    }
    return found.get();
}

}  // namespace arm_like::tool
