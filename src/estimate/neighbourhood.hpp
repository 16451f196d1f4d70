#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "estimate/physics.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// The deviance around the best fit, at its noise levels. For the unknowns of one experiment among
/// many, only that is solved again, and what the rest say of the shared unknowns is taken as
/// quadratic. So the work on all experiments grows with their number, and not with its square.
struct Neighbourhood {
  /// Of the whole problem, and of one member of a composite.
  Neighbourhood(const Physics& whole, const statistics::Fit& best);
  Neighbourhood(const Physics& whole, const statistics::Fit& best, std::size_t member);

  std::shared_ptr<const Physics> own_physics;
  const Physics& physics;
  /// The numbers that its unknowns have in the whole.
  std::vector<int> unknowns;
  statistics::Frame frame;
  /// The best fit, within the frame.
  statistics::Fit centre;
};

/// For each unknown, the one member of a composite that reads it, or else −1.
std::vector<int> sole_readers(const statistics::Fit& fit);

/// Seeks each experiment's own unknowns from further starts, since no start for all is likely to
/// suit each of many. If that finds a clearly better fit, it gives all unknowns there.
std::optional<std::vector<double>> search_each_part(const Physics& physics,
                                                    const statistics::Fit& best,
                                                    forward::Record& record);

/// Calls `job(number, record)` for independent fits: side by side, if the physics is serial.
void for_each_fit(const Physics& physics, int count, const statistics::Fit& best,
                  forward::Record& record, const std::function<void(int, forward::Record&)>& job);

/// A fall of the deviance that shows another optimum.
inline constexpr double clearly_better = 1;

}  // namespace jetpinn::estimate
