#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jetpinn::io {

/// The content of a safetensors file whose tensors are all float64.
struct TensorFile {
  struct Tensor {
    std::vector<std::size_t> shape;
    std::vector<double> values;
  };

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;

  [[nodiscard]] std::string encode() const;
  /// Throws a `std::exception` if the bytes are no such file.
  static TensorFile decode(std::string_view bytes);
};

}  // namespace jetpinn::io
