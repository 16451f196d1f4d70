#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "jetpinn/derivative.hpp"
#include "jetpinn/detail/rule.hpp"

namespace jetpinn::jets {

/// The fewest channels that give a list of derivatives: a downward-closed set of multi-indices,
/// and one more channel for each sum.
class Plan {
 public:
  explicit Plan(const std::vector<Derivative>& wanted);

  [[nodiscard]] const Rule& rule() const { return *rule_; }
  [[nodiscard]] int channel_count() const { return rule_->channel_count(); }
  [[nodiscard]] const Derivative& derivative(int channel) const { return channels_[channel]; }
  /// The channel that carries one of the wanted derivatives.
  [[nodiscard]] int channel(const Derivative& derivative) const;
  /// The one channel that is wanted, if the others only serve to compute it.
  [[nodiscard]] std::optional<int> sole_wanted() const { return sole_wanted_; }

 private:
  std::shared_ptr<const Rule> rule_;
  std::vector<Derivative> channels_;
  std::optional<int> sole_wanted_;
};

/// The highest order in the sum.
int order(const Derivative& derivative);

}  // namespace jetpinn::jets
