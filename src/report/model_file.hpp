#pragma once

#include <string>
#include <string_view>

#include "jetpinn/output.hpp"

namespace jetpinn::report {

std::string encode_model(const SavedModel& model);
/// `file` is for messages.
SavedModel decode_model(std::string_view bytes, const std::string& file);

}  // namespace jetpinn::report
