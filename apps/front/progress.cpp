#include "front/progress.hpp"

#include <unistd.h>
#include <cstdio>

#include <fmt/core.h>

namespace jetpinn::front {
namespace {

constexpr const char* clear_line = "\r\033[K";

}  // namespace

ProgressLine::ProgressLine(const Problem& problem)
    : problem_(problem), live_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (live_) static_cast<void>(std::fputs(clear_line, stderr));
}

void ProgressLine::show(const Progress& progress) {
  constexpr std::size_t width = 79;
  const double seconds = std::chrono::duration<double>(Clock::now() - began_).count();
  if (!announced_.insert(progress.optimizer).second && seconds < due_) return;
  due_ = live_ ? seconds + 0.1 : 2 * seconds + 2;
  std::string line = fmt::format("{:6.1f} s  {:<12} {:>6}  loss {:.3e}", seconds,
                                 name(progress.optimizer), progress.iteration, progress.loss);
  for (std::size_t k = 0; k < progress.unknowns.size(); ++k) {
    line += fmt::format("  {} {:.6g}", problem_.unknowns[k].name, progress.unknowns[k]);
  }
  line = live_ ? clear_line + line.substr(0, width) : line + "\n";
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

}  // namespace jetpinn::front
