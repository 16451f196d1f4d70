#pragma once

#include <string>
#include <vector>

#include "jetpinn/output.hpp"
#include "report/grid.hpp"
#include "report/plot.hpp"

namespace jetpinn::report {

/// The report's plots: curves for one coordinate, and else maps of the first two.
class Figures {
 public:
  Figures(const Study& study, const Summary& summary);

  [[nodiscard]] std::vector<Plot> readings() const;
  /// Of each series' residuals with themselves.
  [[nodiscard]] std::vector<Plot> correlations() const;
  [[nodiscard]] std::vector<Plot> profiles() const;
  [[nodiscard]] std::vector<Plot> fields() const;
  /// Each field at several instants, if the last coordinate is t.
  [[nodiscard]] std::vector<Plot> instants() const;
  /// For patches in space: their outlines, and each field's estimated error.
  [[nodiscard]] std::vector<Plot> patches() const;
  [[nodiscard]] std::vector<Plot> errors() const;
  [[nodiscard]] std::vector<Plot> residuals() const;
  [[nodiscard]] std::vector<Plot> training() const;
  [[nodiscard]] std::vector<Plot> sensitivities() const;

 private:
  /// One output of values at the grid's points.
  [[nodiscard]] Plot over_domain(const std::string& title, const std::vector<double>& values,
                                 int output = 0) const;
  [[nodiscard]] Plot along(const std::string& title, const Formula& formula, int output,
                           const Points& points, int axis) const;
  /// One output of values at scattered points.
  [[nodiscard]] Plot scattered(const std::string& title, const Points& points,
                               const std::vector<double>& values) const;

  const Study& study_;
  const Summary& summary_;
  const Domain& domain_;
  Grid grid_;
};

}  // namespace jetpinn::report
