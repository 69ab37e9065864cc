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

bool write_all(const OpenFile &file, std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_file(const std::filesystem::path &path, size_t max_bytes) {
    const OpenFile file(std::fopen(path.c_str(), "rbe"), std::fclose);
    if (!file) throw_file_error("read", path, errno);
    std::string bytes;
    std::array<char, 16384> block{};
    while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
        require(count <= max_bytes - bytes.size(), "cannot read {}: it is over the limit of {} MiB", path.string(),
                max_bytes >> 20);
        bytes.append(block.data(), count);
    }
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
    if (write_all(file, bytes) && (durability == Durability::LAZY || fsync(fileno(file.get())) == 0) &&
        std::rename(draft.c_str(), path.c_str()) == 0)
        return;
    const int code = errno;
    std::filesystem::remove(draft, ignored);
    throw_file_error("write", path, code);
}

void save_file(const std::filesystem::path &path, std::string_view bytes) {
    namespace fs = std::filesystem;
    std::error_code failure;
    const fs::file_status old = fs::status(path, failure);
    if (!exists(old)) return replace_file(path, bytes, Durability::SYNCED);
    if (is_regular_file(old)) {
        const fs::path target = fs::canonical(path, failure);
        if (failure || access(path.c_str(), W_OK) != 0)
            throw_file_error("write", path, failure ? failure.value() : errno);
        return replace_file(target, bytes, Durability::SYNCED);
    }
    const OpenFile file(std::fopen(path.c_str(), "wbe"), std::fclose);
    if (!file || !write_all(file, bytes)) throw_file_error("write", path, errno);
}

}  // namespace arm_like
