#include "io/lines.hpp"

#include <algorithm>

#include "io/cells.hpp"

namespace jetpinn::io {

bool Lines::advance() {
  constexpr std::size_t longest_cell = 1000;
  if (rest_.empty()) return false;
  std::size_t end = rest_.find('\n');
  const std::size_t first_end = end;
  for (std::size_t quote = rest_.substr(0, end).find('"'); quote != npos;) {
    const bool opens = quote == 0 || std::string_view(",;\t|\"").find(rest_[quote - 1]) != npos;
    const std::size_t close =
        opens ? rest_.substr(0, quote + longest_cell).find('"', quote + 1) : npos;
    if (close == npos || is_comment(rest_.substr(0, end))) break;
    if (close > end) end = rest_.find('\n', close);
    quote = rest_.substr(0, end).find('"', close + 1);
  }
  line_ = rest_.substr(0, end);
  rest_.remove_prefix(end == npos ? rest_.size() : end + 1);
  number_ = next_number_;
  next_number_ += 1 + (end == first_end ? 0 : std::ranges::count(line_, '\n'));
  return true;
}

bool is_comment(std::string_view line) {
  line = trim(line);
  const auto is_mark = [&](char mark) { return line.front() == mark; };
  return !line.empty() && std::ranges::any_of(comment_marks, is_mark) &&
         !is_missing(line.substr(0, line.find_first_of(",;| \t")));
}

std::string_view without_marks(std::string_view line) {
  if (!is_comment(line)) return line;
  line = trim(line);
  return line.substr(std::min(line.find_first_not_of(comment_marks), line.size()));
}

}  // namespace jetpinn::io
