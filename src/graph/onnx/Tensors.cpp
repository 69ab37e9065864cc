#include "src/graph/onnx/Tensors.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "arm_like/graph/OnnxModel.h"
#include "src/core/Files.h"
#include "src/core/Require.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

std::string read_external(const proto::Tensor &tensor, const std::filesystem::path &folder) {
    std::filesystem::path location;
    std::map<std::string, uint64_t> numbers;
    for (const proto::Tensor::Entry &entry : tensor.external()) {
        const std::string &text = entry.value();
        if (entry.key() == "location") location = std::filesystem::path(text).lexically_normal();
        if (entry.key() == "offset" || entry.key() == "length")
            require(std::from_chars(text.data(), text.data() + text.size(), numbers[entry.key()]).ec == std::errc(),
                    "its {} is \"{}\"", entry.key(), text);
    }
    require(!location.empty() && location.is_relative() && *location.begin() != "..",
            "its file \"{}\" is not in the model's folder", location.string());

    const std::filesystem::path path = folder / location;
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(path, error), offset = numbers["offset"];
    require(!error, "cannot read {}: {}", path.string(), error.message());
    const uint64_t length = numbers.contains("length") ? numbers["length"] : size - offset;
    require(offset <= size && length <= size - offset, "{} is cut short: it has {} bytes", path.string(), size);
    std::string bytes(length, '\0');
    std::ifstream file(path, std::ios::binary);
    require(bool(file.seekg(std::streamoff(offset)).read(bytes.data(), std::streamsize(length))), "cannot read {}: {}",
            path.string(), std::strerror(errno));
    return bytes;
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

Array array_from_onnx(const proto::Tensor &tensor, const std::filesystem::path &folder) {
    Array array{{tensor.dims().begin(), tensor.dims().end()}};
    const Status status = Status::of([&] {
        array.type = type_from_onnx(tensor.element());
        array.values = tensor.external().empty() ? values_of(tensor, tensor.raw())
                                                 : values_of(tensor, read_external(tensor, folder));
        require(std::ssize(array.values) == count_of(array.shape), "it has {} values for the shape {}",
                array.values.size(), array.shape);
    });
    require(bool(status), "tensor \"{}\": {}", tensor.name(), status.error_description());
    return array;
}

Array read_onnx_tensor(const std::filesystem::path &path) {
    proto::Tensor tensor;
    require(tensor.ParseFromString(read_file(path)) && tensor.has_element(), "{} is not an ONNX TensorProto",
            path.string());
    if (tensor.name().empty()) tensor.set_name(path.string());
    return array_from_onnx(tensor, path.parent_path());
}

}  // namespace arm_like::graph
