#include "src/core/Files.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <random>

#include "src/core/Require.h"

namespace arm_like {
namespace {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path &path, int code) {
    throw Error(fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(code)));
}

}  // namespace

std::string read_file(const std::filesystem::path &path) {
    const OpenFile file(std::fopen(path.c_str(), "rbe"), std::fclose);
    if (!file) throw_file_error("read", path, errno);
    std::string bytes;
    std::array<char, 16384> block{};
    while (const size_t count = std::fread(block.data(), 1, block.size(), file.get()))
        bytes.append(block.data(), count);
    if (std::ferror(file.get())) throw_file_error("read", path, errno);
    return bytes;
}

void replace_file(const std::filesystem::path &path, std::string_view bytes, Durability durability) {
    const std::string draft = fmt::format("{}.{}-{:08x}", path.string(), getpid(), std::random_device()());
    const OpenFile file(std::fopen(draft.c_str(), "wbxe"), std::fclose);
    if (!file) throw_file_error("write", path, errno);

    std::error_code ignored;
    if (const auto old = std::filesystem::status(path, ignored); is_regular_file(old))
        std::filesystem::permissions(draft, old.permissions(), ignored);
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0 &&
        (durability == Durability::LAZY || fsync(fileno(file.get())) == 0) &&
        std::rename(draft.c_str(), path.c_str()) == 0)
        return;
    const int code = errno;
    std::filesystem::remove(draft, ignored);
    throw_file_error("write", path, code);
}

}  // namespace arm_like
