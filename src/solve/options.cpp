#include "jetpinn/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "jetpinn/error.hpp"

namespace jetpinn {
namespace {

constexpr std::array<const char*, 3> optimizer_names{"adam", "lbfgs", "gauss-newton"};

Stage parse_stage(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto* found =
      std::find(optimizer_names.begin(), optimizer_names.end(), text.substr(0, colon));
  if (found == optimizer_names.end()) {
    throw InputError(fmt::format("unknown optimizer '{}'; there are adam, lbfgs and gauss-newton",
                                 text.substr(0, colon)));
  }
  Stage stage{static_cast<Optimizer>(found - optimizer_names.begin())};
  if (colon == std::string_view::npos) return stage;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, stage.iterations).ptr != end ||
      stage.iterations < 1) {
    throw InputError(
        fmt::format("the stage '{}' needs a positive whole count, as in adam:3000", text));
  }
  return stage;
}

}  // namespace

std::vector<Stage> parse_stages(const std::string& text) {
  std::vector<Stage> stages;
  for (std::size_t from = 0; from <= text.size();) {
    const std::size_t to = std::min(text.find(',', from), text.size());
    stages.push_back(parse_stage(std::string_view(text).substr(from, to - from)));
    from = to + 1;
  }
  return stages;
}

void Options::validate() const {
  constexpr int most_points = 10'000'000;
  constexpr int most_starts = 1000;
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw InputError(message);
  };
  for (const Stage& stage : stages)
    require(stage.iterations >= 0, "a stage's count of iterations cannot be negative");
  require(adam.rate > 0 && adam.unknown_rate >= 0, "Adam's rate must be positive");
  require(lbfgs.history >= 0, "L-BFGS's history cannot be negative");
  require(gradient == GradientMode::adjoint || placement.device != Device::accelerator,
          "forward-mode gradients run only on the host");
  require(tolerance > 0 && std::isfinite(tolerance), "the tolerance must be a positive number");
  require(time_limit.value_or(0) >= 0, "the time limit cannot be negative");
  require(points >= 0 && points <= most_points, "an equation takes at most 10000000 points");
  require(starts >= 0 && starts <= most_starts, "there can be at most 1000 starts");
}

const char* name(Optimizer optimizer) {
  return optimizer_names.at(static_cast<std::size_t>(optimizer));
}

}  // namespace jetpinn
