#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <toml++/toml.h>

#include "jetpinn/error.hpp"

namespace jetpinn::language {

/// An error that already names its file and line.
class LocatedError : public InputError {
 public:
  using InputError::InputError;
};

/// The text, if it is a date or a clock time. Else 2024-03-01 would be a subtraction.
std::optional<std::string> moment_in(std::string_view text);

/// A value in a problem file. Whatever is wrong with it is reported with its file and line.
class Entry {
 public:
  Entry(const toml::node& node, std::string key) : node_(&node), key_(std::move(key)) {}

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::size_t line() const { return node_->source().begin.line; }
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(const std::string& message) const;

  /// Runs `action`, and gives any error of its own this entry's place.
  template <class Action>
  auto locating(Action action) const {
    try {
      return action();
    } catch (const LocatedError&) {
      throw;
    } catch (const InputError& error) {
      fail(is_text() ? "in \"" + text().substr(0, 80) + "\": " + error.what() : error.what());
    }
  }

  [[nodiscard]] bool is_text() const { return node_->is_string(); }
  [[nodiscard]] bool is_table() const { return node_->is_table(); }
  [[nodiscard]] bool is_number() const { return node_->is_number(); }
  /// A date or a clock time, in quotes or not, as ISO 8601 text.
  [[nodiscard]] std::optional<std::string> moment() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] int count() const;
  /// A key's true or false; false if it is absent.
  [[nodiscard]] bool flag(const std::string& key) const;
  /// The position of its text among these.
  [[nodiscard]] int choice(const std::vector<std::string>& names) const;
  /// An array's items, or else this value alone.
  [[nodiscard]] std::vector<Entry> items() const;
  /// A table's values, in the file's order.
  [[nodiscard]] std::vector<Entry> members() const;

  /// Fails on any other key.
  void allow(const std::vector<std::string>& keys) const;
  [[nodiscard]] std::optional<Entry> find(const std::string& key) const;
  [[nodiscard]] Entry require(const std::string& key) const;
  [[nodiscard]] std::vector<Entry> items(const std::string& key) const;
  [[nodiscard]] std::vector<Entry> members(const std::string& key) const;

 private:
  [[nodiscard]] const toml::table& table() const;

  const toml::node* node_;
  std::string key_;
};

}  // namespace jetpinn::language
