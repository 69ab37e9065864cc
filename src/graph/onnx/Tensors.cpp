#include "src/graph/onnx/Tensors.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "arm_like/graph/OnnxModel.h"
#include "src/core/Require.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

/// protobuf's own limit.
constexpr uint64_t max_message_bytes = INT32_MAX;
/// Tied weights may share their bytes, but a small model must not fill the memory with copies.
constexpr uint64_t max_external_reads = 16;

size_t element_bytes(int32_t element) {
    return element == proto::Tensor::DOUBLE || element == proto::Tensor::INT64
               ? 8
               : data_size_from_type(type_from_onnx(element));
}

/// Both paths are canonical.
bool is_within(const std::filesystem::path &path, const std::filesystem::path &folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// The values in `raw`, or else in `listed`.
template <typename Element, typename List>
std::vector<double> values_from(const std::string &raw, const List &listed) {
    if (raw.empty()) return {listed.begin(), listed.end()};
    std::vector<Element> elements(raw.size() / sizeof(Element));
    std::memcpy(static_cast<void *>(elements.data()), raw.data(), elements.size() * sizeof(Element));
    return {elements.begin(), elements.end()};
}

std::vector<double> values_of(const proto::Tensor &tensor, const std::string &raw) {
    switch (tensor.element()) {
        case proto::Tensor::FLOAT: return values_from<float>(raw, tensor.floats());
        case proto::Tensor::DOUBLE: return values_from<double>(raw, tensor.doubles());
        case proto::Tensor::INT64: return values_from<int64_t>(raw, tensor.int64s());
        case proto::Tensor::INT32: return values_from<int32_t>(raw, tensor.int32s());
        case proto::Tensor::FLOAT16: {
            std::vector<half> listed;
            for (const int32_t bits : tensor.int32s()) listed.push_back(std::bit_cast<half>(uint16_t(bits)));
            return values_from<half>(raw, listed);
        }
        default: return values_from<uint8_t>(raw, tensor.int32s());
    }
}

}  // namespace

DataType type_from_onnx(int64_t element) {
    switch (element) {
        case proto::Tensor::FLOAT:
        case proto::Tensor::DOUBLE: return DataType::F32;
        case proto::Tensor::FLOAT16: return DataType::F16;
        case proto::Tensor::INT32:
        case proto::Tensor::INT64: return DataType::S32;
        case proto::Tensor::UINT8:
        case proto::Tensor::BOOL: return DataType::U8;
        default: throw Error(fmt::format("ONNX's element type {} is not supported", element));
    }
}

bool parse_file(const std::filesystem::path &path, google::protobuf::MessageLite &message) {
    std::error_code no_size;
    const uint64_t size = std::filesystem::file_size(path, no_size);
    require(no_size || size <= max_message_bytes, "{} is over ONNX's limit of 2 GiB: save its weights as external data",
            path.string());
    std::ifstream file(path, std::ios::binary);
    const bool parsed = file && message.ParseFromIstream(&file);
    const int code = errno;
    require(file.is_open() && !file.bad(), "cannot read {}: {}", path.string(), std::generic_category().message(code));
    return parsed;
}

Array TensorReader::read(const proto::Tensor &tensor) {
    Array array{{tensor.dims().begin(), tensor.dims().end()}};
    const Status status = Status::of([&] {
        array.type = type_from_onnx(tensor.element());
        require_reasonable(array.shape);
        const uint64_t count = count_of(array.shape), bytes = count * element_bytes(tensor.element());
        require(tensor.raw().empty() || tensor.raw().size() == bytes, "it has {} bytes, but the shape {} needs {}",
                tensor.raw().size(), array.shape, bytes);
        array.values = tensor.external().empty() ? values_of(tensor, tensor.raw())
                                                 : values_of(tensor, read_external(tensor, bytes));
        require(array.values.size() == count, "it has {} values for the shape {}", array.values.size(), array.shape);
    });
    require(bool(status), "tensor \"{}\": {}", tensor.name(), status.error_description());
    return array;
}

std::filesystem::path TensorReader::resolve(const std::filesystem::path &location) const {
    namespace fs = std::filesystem;
    require(!location.empty() && location.is_relative() && *location.lexically_normal().begin() != "..",
            "its file \"{}\" is not in the model's folder", location.string());
    std::error_code error;
    const auto real = [&](const fs::path &path) {
        fs::path found = fs::canonical(path, error);
        require(!error, "cannot read {}: {}", path.string(), error.message());
        return found;
    };
    // Download caches link the model and its data into one other folder.
    const fs::path folder = _file.has_parent_path() ? _file.parent_path() : ".";
    fs::path path = real(folder / location);
    require(is_within(path, real(folder)) || is_within(path, real(_file).parent_path()),
            "its file \"{}\" is a link that leads out of the model's folder", location.string());
    return path;
}

std::string TensorReader::read_external(const proto::Tensor &tensor, uint64_t bytes) {
    std::filesystem::path location;
    uint64_t offset = 0, length = bytes;
    for (const proto::Tensor::Entry &entry : tensor.external()) {
        const std::string &key = entry.key(), &text = entry.value();
        if (key == "location") location = text;
        if (key != "offset" && key != "length") continue;
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), key == "offset" ? offset : length);
        require(error == std::errc() && end == text.data() + text.size(), "its {} is \"{}\"", key, text);
    }
    require(length == bytes, "its length is {}, but its shape needs {} bytes", length, bytes);

    const std::filesystem::path path = resolve(location);
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(path, error);
    require(!error, "{} is not a regular file", path.string());
    require(offset <= size && length <= size - offset, "{} is cut short: it has {} bytes", path.string(), size);
    require((_bytes_read[path] += length) / max_external_reads <= size, "the model reads {} more than {} times over",
            path.string(), max_external_reads);
    std::string data(length, '\0');
    std::ifstream file(path, std::ios::binary);
    file.seekg(std::streamoff(offset)).read(data.data(), std::streamsize(length));
    const int code = errno;
    require(bool(file), "cannot read {}: {}", path.string(), std::generic_category().message(code));
    return data;
}

Array read_onnx_tensor(const std::filesystem::path &path) {
    proto::Tensor tensor;
    require(parse_file(path, tensor) && tensor.has_element(), "{} is not an ONNX TensorProto", path.string());
    if (tensor.name().empty()) tensor.set_name(path.string());
    return TensorReader(path).read(tensor);
}

}  // namespace arm_like::graph
