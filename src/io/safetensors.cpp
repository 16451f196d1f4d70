#include "io/safetensors.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "io/json_numbers.hpp"

namespace jetpinn::io {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

std::string TensorFile::encode() const {
  nlohmann::json header{{"__metadata__", metadata}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()),
                tensor.values.size() * sizeof(double));
    header[name] = {
        {"dtype", "F64"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + data;
}

TensorFile TensorFile::decode(std::string_view bytes) {
  std::uint64_t length = 0;
  if (bytes.size() >= sizeof length) std::memcpy(&length, bytes.data(), sizeof length);
  if (length == 0 || length > bytes.size() - sizeof length)
    throw std::runtime_error("its header is cut short");
  const std::string_view data = bytes.substr(sizeof length + length);
  const nlohmann::json header = nlohmann::json::parse(bytes.substr(sizeof length, length));
  TensorFile file{header.at("__metadata__"), {}};
  std::size_t total = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const std::array<std::size_t, 2> offsets = whole_numbers(entry.at("data_offsets"));
    const std::size_t size = offsets[1] - offsets[0];
    total += size;
    if (entry.at("dtype") != "F64" || offsets[0] > offsets[1] || offsets[1] > data.size() ||
        size % sizeof(double) != 0 || total > data.size()) {
      throw std::runtime_error("the tensor " + name + " is cut short or not float64");
    }
    Tensor& tensor = file.tensors[name] = {whole_numbers(entry.at("shape")),
                                           std::vector<double>(size / sizeof(double))};
    if (size > 0) std::memcpy(tensor.values.data(), data.data() + offsets[0], size);
  }
  return file;
}

}  // namespace jetpinn::io
