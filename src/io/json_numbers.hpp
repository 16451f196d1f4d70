#pragma once

#include <stdexcept>

#include <nlohmann/json.hpp>

namespace jetpinn::io {

/// The number or list as it is. The JSON library would cast any float to an integer, unchecked.
inline const nlohmann::json& whole_numbers(const nlohmann::json& value) {
  for (const nlohmann::json& item : value) {
    if (!item.is_number_integer()) throw std::runtime_error("a count is no whole number");
  }
  return value;
}
void whole_numbers(const nlohmann::json&& value) = delete;

}  // namespace jetpinn::io
