#include "io/file.hpp"

#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include <fmt/core.h>

#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(const char* action, const std::filesystem::path& path) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(errno)));
}

std::filesystem::path staged(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{}.{}.partial", path.filename().string(), getpid());
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::uintmax_t limit) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path);
  const std::uintmax_t known_size = is_regular_file(path) ? file_size(path) : 0;
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (std::max<std::uintmax_t>(known_size, bytes.size()) <= limit) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail("read", path);
    if (count == 0) return bytes;
    bytes.reserve(known_size);
    bytes.append(chunk.data(), count);
  }
  throw InputError(fmt::format("{} is larger than the limit of {} MB", path.string(), limit >> 20));
}

std::string read_text(const std::filesystem::path& path, std::uintmax_t limit) {
  std::string text = read_file(path, limit);
  if (text.contains('\0')) {
    throw InputError(
        fmt::format("{} is not UTF-8 text (it may be UTF-16 or a workbook); save it as "
                    "UTF-8",
                    path.string()));
  }
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  std::size_t kept = 0;
  for (std::size_t i = text.starts_with(mark) ? mark.size() : 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

Replacement::~Replacement() {
  std::error_code ignored;
  for (const std::filesystem::path& path : paths_) remove(staged(path), ignored);
}

void Replacement::add(const std::filesystem::path& path, std::string_view bytes) {
  const File file(std::fopen(staged(paths_.emplace_back(path)).c_str(), "wb"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    fail("write", path);
  }
}

void Replacement::remove_abandoned(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::filesystem::path name = entry.path().filename();
    const std::string owner = name.stem().extension().string();
    if (name.string().front() != '.' || name.extension() != ".partial" || owner.empty()) continue;
    pid_t process = 0;
    const char* end = owner.data() + owner.size();
    if (std::from_chars(owner.data() + 1, end, process).ptr != end || process <= 0) continue;
    // Signal 0 only asks whether the process exists.
    if (kill(process, 0) != 0 && errno == ESRCH) remove(entry.path(), ignored);
  }
}

void Replacement::commit() {
  for (const std::filesystem::path& path : paths_) {
    if (std::rename(staged(path).c_str(), path.c_str()) != 0) fail("write", path);
  }
  paths_.clear();
}

}  // namespace jetpinn::io
