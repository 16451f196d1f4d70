#include "front/progress.hpp"

#include <unistd.h>
#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

namespace jetpinn::front {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::string describe(const Progress& progress, const Problem& problem) {
  constexpr std::size_t most_unknowns = 8;
  // A forward solve on patches has no iterations.
  std::string text = progress.iteration == 0
                         ? "solving"
                         : fmt::format("{} {:>5}  loss {:.1e}", name(progress.optimizer),
                                       progress.iteration, progress.loss);
  text += fmt::format("  error {}  budget {:.0f}%",
                      progress.error ? fmt::format("{:.1e}", *progress.error) : "?",
                      100 * progress.budget_used);
  for (std::size_t k = 0; k < std::min(progress.unknowns.size(), most_unknowns); ++k)
    text += fmt::format("  {} {:.6g}", problem.unknowns[k].name, progress.unknowns[k]);
  return text;
}

}  // namespace

ProgressLine::ProgressLine(const Problem& problem)
    : problem_(problem), live_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::clear() const {
  if (live_) static_cast<void>(std::fputs(clear_line, stderr));
}

void ProgressLine::show(double seconds, const Progress* progress) {
  constexpr std::size_t width = 79;
  const bool is_new = progress != nullptr && announced_.insert(progress->optimizer).second;
  if (!is_new && seconds < due_) return;
  due_ = seconds + (live_ ? 0.1 : 2);
  std::string line = fmt::format(
      "{:5.1f} s  {}", seconds, progress != nullptr ? describe(*progress, problem_) : "setting up");
  line = live_ ? clear_line + line.substr(0, width) : line + "\n";
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

}  // namespace jetpinn::front
