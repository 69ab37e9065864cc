// libFuzzer's entry point for the readers of files. ARM_LIKE_FUZZ names one: npy, onnx, cases or tuning. A reader must
// return or throw an Error; any other end is a finding. No device is used.
#include <sys/mman.h>
#include <unistd.h>

#include "arm_like/core/Npy.h"
#include "arm_like/graph/OnnxModel.h"
#include "src/core/Require.h"
#include "utils/tool/Cases.h"

namespace {

using namespace arm_like;

/// A file in memory that holds these bytes until the next call.
std::string as_file(const std::string &bytes) {
    static const int file = memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
    return fmt::format("/proc/self/fd/{}", file);
}

/// Also checks that the values fill the shape.
void fuzz_npy(const std::string &bytes) {
    const NpyArray array = read_npy(as_file(bytes), NpyIntegers::ALLOWED);
    size_t count = 1;
    for (const size_t size : array.shape) count *= size;
    if (count != array.values.size() + array.integers.size()) std::abort();
}

const std::map<std::string, void (*)(const std::string &)> readers{
    {"npy", fuzz_npy},
    {"onnx", [](const std::string &bytes) { graph::OnnxModel(as_file(bytes)).graph(); }},
    {"cases", [](const std::string &bytes) { tool::parse_cases(bytes, "input", {}); }},
    {"tuning", [](const std::string &bytes) { CLTuner().load_from_file(as_file(bytes)); }}};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const auto reader = [] {
        const char *name = std::getenv("ARM_LIKE_FUZZ");
        require(name && readers.contains(name), "set ARM_LIKE_FUZZ to npy, onnx, cases or tuning");
        return readers.at(name);
    }();
    Status::of([&] { reader({data, data + size}); });
    return 0;
}
