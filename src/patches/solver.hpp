#pragma once

#include <optional>

#include "forward/record.hpp"
#include "forward/solver.hpp"
#include "patches/boundary_values.hpp"
#include "patches/fields.hpp"

namespace jetpinn::patches {

struct LinePart;

/// What all solves of one problem share.
struct Line {
  const Problem& problem;
  const analysis::LineSystem& system;
  /// Set if it is a part of another.
  const Line* whole = nullptr;
  /// Empty unless it falls into several that can be solved apart.
  std::vector<std::shared_ptr<const LinePart>> parts = split();
  analysis::BreakFinder breaks{system, static_cast<int>(problem.unknowns.size())};
  analysis::Impulses impulses{system, static_cast<int>(problem.unknowns.size())};
  bool may_be_rough = is_smooth_march();
  double memory_limit = 0;

  [[nodiscard]] std::vector<std::shared_ptr<const LinePart>> split() const;
  [[nodiscard]] bool is_smooth_march() const;
  /// Parts share the limit of the whole.
  [[nodiscard]] double own_memory_limit() const {
    return whole != nullptr ? whole->memory_limit / static_cast<double>(whole->parts.size())
                            : memory_limit;
  }
};

/// The bytes that the patches of a solve at the usual goals take, for each patch.
double bytes_per_patch(const analysis::LineSystem& system, std::size_t unknowns);

/// Fields from elsewhere as a guess. It keeps a reference to the system.
Guess guess_from(const analysis::LineSystem& system,
                 const std::shared_ptr<const forward::Approximation>& fields);

/// Adaptive patches on a line. A finer goal also raises their degree and narrows what is smoothed,
/// so that solves at two goals share no points and no approximation. The error that one solve
/// reports is its goal and its rounding; only a comparison can confirm it.
class PatchSolver final : public forward::Solver {
 public:
  /// In multiply-adds, about two minutes.
  static constexpr double usual_budget = 4e11;
  /// A step of a fit may always take so much.
  static constexpr double least_budget = 2e8;

  struct Start {
    problem::Unknowns unknowns;
    /// Tried first, if there is one.
    Guess guess{};
    /// Otherwise, further guesses and continuation follow.
    bool only_this_guess = false;
    double budget = usual_budget;
    /// Empty, or the ends of patches that resolve the guess, as shares of the line. All are then
    /// solved at once, as in multiple shooting, so that the solution nearest to the guess is found.
    std::vector<double> shooting_shares{};
  };

  PatchSolver(const Line& line, forward::Record& record, Start start)
      : line_(line), record_(record), start_(std::move(start)) {}

  forward::Result solve(double goal) override;
  void move(const forward::Result& from, const Vector& step) override;

 private:
  struct Solve;

  [[nodiscard]] Solve solve_at(const problem::Unknowns& unknowns, double goal);
  [[nodiscard]] Mesh solve_from(const Discretization& d, const Guess& guess, bool continuing);
  [[nodiscard]] std::string spend(double work, const Discretization& d, const Mesh& mesh);
  void add_differences(double goal, Solve& centre);
  void follow(const PatchFields& fields, const Vector& step);

  const Line& line_;
  forward::Record& record_;
  Start start_;
  bool shoots_ = !start_.shooting_shares.empty();
  Subdivision subdivision_;
  Vector expected_;
  double work_ = 0;
  double work_at_last_report_ = 0;
};

}  // namespace jetpinn::patches
