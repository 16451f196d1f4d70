#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace jetpinn::io {

/// The file's bytes. Throws `InputError` if it cannot be read or is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::uintmax_t limit);

/// The same for text, less any byte-order mark and with every line ending made "\n".
std::string read_text(const std::filesystem::path& path, std::uintmax_t limit);

}  // namespace jetpinn::io
