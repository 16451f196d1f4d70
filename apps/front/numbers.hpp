#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace jetpinn::front {

/// A flag's value, if all of it is a finite number.
template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  return stop == end && error == std::errc() && std::isfinite(value) ? std::optional(value)
                                                                     : std::nullopt;
}

}  // namespace jetpinn::front
