#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace jetpinn::io {

/// The file's bytes. Throws `InputError` if it cannot be read or is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::uintmax_t limit);

/// The same for text, less any byte-order mark and with every line ending made "\n".
std::string read_text(const std::filesystem::path& path, std::uintmax_t limit);

/// New contents for files, which take their places only on `commit`. Until then, and if anything
/// fails, the old files stay as they are.
class Replacement {
 public:
  Replacement() = default;
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  void add(const std::filesystem::path& path, std::string_view bytes);
  void commit();

  /// Removes what killed processes had staged in this folder.
  static void remove_abandoned(const std::filesystem::path& folder);

 private:
  std::vector<std::filesystem::path> paths_;
};

}  // namespace jetpinn::io
