#pragma once

#include "forward/record.hpp"
#include "forward/solver.hpp"
#include "space/fields.hpp"

namespace jetpinn::space {

struct Outcome;
struct System;

/// What all solves of one problem share.
struct Space {
  const Problem& problem;
  const System& system;
  double tolerance = 0;
  double memory_limit = 0;
};

/// Adaptive patches in two or more coordinates. While the steps of a fit are long, it solves no
/// more finely than they call for, and pauses there.
class SpaceSolver final : public forward::Solver {
 public:
  /// In operations, some minutes' worth.
  static constexpr double usual_budget = 4e12;

  struct Start {
    problem::Unknowns unknowns{};
    std::shared_ptr<const CellFields> guess{};
    double budget = usual_budget;
  };

  SpaceSolver(const Space& space, forward::Record& record, Start start)
      : space_(space), record_(record), start_(std::move(start)), most_budget_(start_.budget) {}

  forward::Result solve(double goal) override;
  void move(const forward::Result& from, const Vector& step) override;

 private:
  [[nodiscard]] Outcome solve_at(const problem::Unknowns& unknowns, double goal,
                                 const std::shared_ptr<const CellFields>& guess, bool is_near);
  void add_differences(double goal, const std::shared_ptr<CellFields>& centre);

  const Space& space_;
  forward::Record& record_;
  Start start_;
  double most_budget_;
  /// The relative change of the fields that the last move is to bring.
  double effect_ = HUGE_VAL;
  double unreported_flops_ = 0;
};

const CellFields& cells_of(const forward::Approximation& fields);

}  // namespace jetpinn::space
