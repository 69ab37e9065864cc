#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "arm_like/core/Error.h"

/// For tests of what outlasts a process.
namespace arm_like::test {

/// An empty folder that is deleted with the object.
class ScratchFolder {
public:
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "arm_like-XXXXXX";
        if (!mkdtemp(name.data())) throw Error("cannot create a folder like " + name);
        _path = name;
    }
    ScratchFolder(const ScratchFolder &) = delete;
    ScratchFolder &operator=(const ScratchFolder &) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(_path, ignored);
    }

    const std::filesystem::path &path() const { return _path; }

private:
    std::filesystem::path _path;
};

/// Runs one test case of the suite "Child" in a new process, with one more environment variable, and says whether it
/// passed. Those cases are marked as skipped, so that they run only in this way.
inline bool passes_in_new_process(const std::string &test_case, const std::string &variable, const std::string &value) {
    const std::string command =
        fmt::format("{}='{}' '{}' --no-skip --minimal --test-suite=Child --test-case='{}'", variable, value,
                    std::filesystem::read_symlink("/proc/self/exe").string(), test_case);
    return std::system(command.c_str()) == 0;
}

}  // namespace arm_like::test
