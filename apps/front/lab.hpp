#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "front/command.hpp"
#include "jetpinn/table.hpp"

namespace jetpinn::front {

/// What the command line asks of a lab program, and the study that the program builds from it.
class Lab : public Study {
 public:
  std::string name;
  /// `--recipe lab`: the published set-up.
  bool published = false;
  /// The user's readings.
  std::optional<Table> table;
  std::optional<double> noise;
  Flags flags;

  /// A constant or a start, which `--set` may change.
  double setting(const std::string& symbol, double fallback, Bounds bounds = {});
  /// The user's latest reading along the first coordinate, or `fallback` without a table.
  [[nodiscard]] double last_reading(double fallback) const;
  /// Likewise a field's earliest reading.
  [[nodiscard]] double first_reading(const std::string& field, double fallback) const;
  /// Likewise the largest of the readings.
  [[nodiscard]] double largest_reading(double fallback) const;

  /// Readings far above a constant that bounds them show that the user forgot to set it, and would
  /// give a confident, meaningless fit.
  void refuse_far_above(double limit, const std::string& what) const;
  /// A constant in the lab called "forward", and an unknown in the others. The published recipes
  /// train an unknown as it is, so they drop `bounds`.
  Formula sought(const std::string& symbol, double known, double start, Bounds bounds);

  /// The level at which a field starts. With the user's readings it is an unknown, unless it is
  /// set, since the lab's own would bias the fit.
  Formula first_level(const std::string& symbol, double fallback, Bounds bounds);

  /// The true values, with noise of this size drawn from the seed.
  [[nodiscard]] std::vector<double> with_noise(std::vector<double> values, double size) const;
  /// Observes the fields that the user's table has, or else `formula` at the lab's own readings.
  Term& observe(const Formula& formula, const std::function<Readings()>& own);
  /// A table that ships with the programs, such as "cylinder/sensors.csv".
  [[nodiscard]] Readings shipped(const std::string& file,
                                 const std::vector<std::string>& fields) const;
  /// Scores the result against the truth, unless the readings are the user's.
  void score(Reference reference);

  /// The course's set-up: no scaling, this network, and Adam at a constant rate.
  void follow_recipe(NetworkOptions network, double rate, int steps);
  /// The course's L-BFGS stage.
  void then_lbfgs();

  /// Throws if `--set` named something that the program never asked for.
  void check_settings() const;
};

struct LabProgram {
  std::string name;
  std::string description;
  /// The first is the default.
  std::vector<std::string> labs;
  /// The columns of `--data`.
  std::vector<std::string> coordinates;
  std::vector<std::string> fields;
  std::function<void(Lab&)> build;
};

int lab_main(const LabProgram& program, int argc, char** argv);

/// `truth(point)` at each point, one after another.
template <class Truth>
std::vector<double> tabulate(const Points& points, Truth truth) {
  std::vector<double> values;
  values.reserve(points.size());
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) values.push_back(truth(points[i]));
  return values;
}

}  // namespace jetpinn::front
