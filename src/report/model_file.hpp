#pragma once

#include <string>
#include <string_view>

#include "io/safetensors.hpp"
#include "jetpinn/output.hpp"

namespace jetpinn::report {

/// Of the description and the tensors.
std::string checksum(const io::TensorFile& file);
std::string encode_model(const SavedModel& model);
/// `file` is for messages.
SavedModel decode_model(std::string_view bytes, const std::string& file);

}  // namespace jetpinn::report
