#include "utils/tool/Outputs.h"

#include <fmt/format.h>

#include <set>

#include "arm_like/core/Paths.h"

namespace arm_like::tool {

void require_safe_outputs(const Paths &outputs, Paths inputs, const Settings &settings) {
    namespace fs = std::filesystem;
    inputs.emplace_back(settings.tuning_file);
    std::set<fs::path> files;
    for (const fs::path &output : outputs) {
        if (output.empty()) continue;
        if (!files.insert(saved_path(output)).second)
            throw Error(fmt::format("two outputs would be saved in {}", output.string()));
        std::error_code absent;
        for (const fs::path &input : inputs)
            if (fs::equivalent(output, input, absent))
                throw Error(fmt::format("saving {} would overwrite the input {}", output.string(), input.string()));
    }
}

std::string printable(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c); }, ' ');
    return text;
}

}  // namespace arm_like::tool
