#include "language/entry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "io/dates.hpp"
#include "language/parser.hpp"

namespace jetpinn::language {

std::optional<std::string> moment_in(std::string_view text) {
  constexpr std::size_t length_of_a_date = 10;
  text = io::trim(text);
  const bool is_moment =
      (text.size() >= length_of_a_date || text.contains(':')) && io::read_iso(text);
  return is_moment ? std::optional(std::string(text)) : std::nullopt;
}

std::string Entry::place() const {
  const auto& path = node_->source().path;
  return fmt::format("{}:{}", path ? *path : "", std::max<std::size_t>(line(), 1));
}

void Entry::fail(const std::string& message) const {
  throw LocatedError(place() + ": " + message);
}

std::string Entry::text() const {
  if (!is_text()) fail(fmt::format("'{}' must be text in quotes", key_));
  return node_->as_string()->get();
}

std::optional<std::string> Entry::moment() const {
  if (is_text()) return moment_in(text());
  if (!node_->is_date() && !node_->is_time() && !node_->is_date_time()) return std::nullopt;
  std::ostringstream written;
  written << toml::node_view<const toml::node>(node_);
  return written.str();
}

double Entry::number() const {
  if (node_->is_integer()) return static_cast<double>(node_->as_integer()->get());
  const std::optional<double> value = node_->value_exact<double>();
  if (!value || !std::isfinite(*value)) fail(fmt::format("'{}' must be a finite number", key_));
  return *value;
}

int Entry::count() const {
  const double value = number();
  if (value < 0 || value > std::numeric_limits<int>::max() || value != std::floor(value)) {
    fail(fmt::format("'{}' must be a whole number from 0 to 2147483647", key_));
  }
  return static_cast<int>(value);
}

bool Entry::flag(const std::string& key) const {
  const auto entry = find(key);
  if (entry && !entry->node_->is_boolean())
    entry->fail(fmt::format("'{}' must be true or false", key));
  return entry && entry->node_->value_or(false);
}

int Entry::choice(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end())
    fail(fmt::format("'{}' is no choice for '{}'{}", text(), key_, suggestion(text(), names)));
  return static_cast<int>(found - names.begin());
}

std::vector<Entry> Entry::items() const {
  if (!node_->is_array()) return {*this};
  std::vector<Entry> all;
  for (const toml::node& item : *node_->as_array()) all.emplace_back(item, key_);
  return all;
}

const toml::table& Entry::table() const {
  if (!is_table()) fail(fmt::format("'{}' must be a table of keys and values", key_));
  return *node_->as_table();
}

std::vector<Entry> Entry::members() const {
  std::vector<Entry> all;
  for (const auto& [key, node] : table()) all.emplace_back(node, std::string(key.str()));
  std::sort(all.begin(), all.end(), [](const Entry& a, const Entry& b) {
    return a.node_->source().begin < b.node_->source().begin;
  });
  return all;
}

void Entry::allow(const std::vector<std::string>& keys) const {
  for (const Entry& member : members()) {
    if (std::ranges::contains(keys, member.key_)) continue;
    member.fail(fmt::format("unknown key '{}'{}", member.key_, suggestion(member.key_, keys)));
  }
}

std::optional<Entry> Entry::find(const std::string& key) const {
  const toml::node* node = table().get(key);
  return node != nullptr ? std::optional(Entry(*node, key)) : std::nullopt;
}

Entry Entry::require(const std::string& key) const {
  const std::optional<Entry> found = find(key);
  if (!found) {
    fail(key_.empty()
             ? fmt::format("the file needs '{}'; a plain key must stand above the first [table]",
                           key)
             : fmt::format("'{}' needs the key '{}'", key_, key));
  }
  return *found;
}

std::vector<Entry> Entry::items(const std::string& key) const {
  const std::optional<Entry> found = find(key);
  return found ? found->items() : std::vector<Entry>();
}

std::vector<Entry> Entry::members(const std::string& key) const {
  const std::optional<Entry> found = find(key);
  return found ? found->members() : std::vector<Entry>();
}

}  // namespace jetpinn::language
