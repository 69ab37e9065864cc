#include "src/core/MappedFile.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "src/core/Descriptor.h"
#include "src/core/Files.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

struct Unmap {
    void operator()(void *start) const { munmap(start, bytes); }

    size_t bytes;
};

}  // namespace

SharedBytes map_file(const std::filesystem::path &path, size_t max_bytes) {
    std::error_code error;
    if (is_fifo(path, error)) {
        const auto text = std::make_shared<const std::string>(read_file(path, max_bytes));
        return {*text, text};
    }
    const size_t size = file_size(path, error);
    require(!error, "cannot read {}: {}", path.string(),
            error == std::errc::not_supported ? "it is not a regular file" : error.message());
    require(size <= max_bytes, "cannot read {}: it is over the limit of {} MiB", path.string(), max_bytes >> 20);
    if (size == 0) return {};

    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void *start = file.get() < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    const int code = errno;
    require(start != MAP_FAILED, "cannot read {}: {}", path.string(), std::generic_category().message(code));
    return {{static_cast<const char *>(start), size}, std::shared_ptr<void>(start, Unmap{size})};
}

void release_pages(const std::shared_ptr<const void> &first, size_t bytes) {
    if (!std::get_deleter<Unmap>(first)) return;
    static const auto page = size_t(sysconf(_SC_PAGESIZE));
    const size_t before = reinterpret_cast<uintptr_t>(first.get()) % page;
    madvise(const_cast<char *>(static_cast<const char *>(first.get())) - before, before + bytes, MADV_DONTNEED);
}

}  // namespace arm_like
