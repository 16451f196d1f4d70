#include "patches/parts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "forward/composite.hpp"
#include "forward/jobs.hpp"
#include "parallel/ranks.hpp"
#include "parallel/workers.hpp"
#include "patches/exchange.hpp"

namespace jetpinn::patches {
namespace {

using forward::Composite;

class PartsSolver final : public forward::Solver {
 public:
  PartsSolver(const Line& line, forward::Record& record, PatchSolver::Start start)
      : line_(line), record_(record), start_(std::move(start)) {}

  forward::Result solve(double goal) override {
    constexpr double usual_work_of_part = 1e5;
    // The work counts leave out the handling of small matrices, which takes several times as long.
    constexpr double flops_per_work = 10;
    const int count = static_cast<int>(line_.parts.size());
    const double work = from_ ? work_of(*from_) : usual_work_of_part * count;
    const bool shared = parallel::is_shared(flops_per_work * work);
    const int ranks = shared ? parallel::rank_count() : 1;
    const int rank = shared ? parallel::rank() : 0;
    std::vector<forward::Result> results(count);
    const double work_before = record_.work();
    forward::run_jobs(
        line_.problem, (count - rank + ranks - 1) / ranks,
        parallel::worker_count(flops_per_work * work / ranks), record_, [&] { return standing(); },
        [&](int job, forward::Record& own) {
          results[rank + job * ranks] = solve_part(rank + job * ranks, goal, own);
        });
    if (shared) {
      exchange(results);
      // Every rank counts all the work, so that their budgets end together.
      const std::vector<double> works = parallel::from_all_ranks(record_.work());
      const double total = std::accumulate(works.begin(), works.end(), 0.0);
      record_.add_work(std::round(total - (ranks - 1) * work_before) - record_.work());
    }

    std::vector<Composite::Member> members;
    for (int p = 0; p < count; ++p) {
      const LinePart& part = *line_.parts[p];
      if (!results[p].failure.empty()) {
        results[p].failure += " That is for " + part.problem.fields.front().name + ".";
      }
      members.push_back({std::move(results[p]),
                         part.fields,
                         {part.unknowns.begin(), part.unknowns.end()},
                         &part.problem});
    }
    return Composite::of(std::move(members), start_.unknowns);
  }

  void move(const forward::Result& from, const Vector& step) override {
    from_ = std::dynamic_pointer_cast<const Composite>(from.fields);
    step_ = step;
    start_.unknowns = from_->unknowns();
    for (int k = 0; k < start_.unknowns.size(); ++k) start_.unknowns.parameters[k] += step[k];
  }

 private:
  [[nodiscard]] forward::Result solve_part(int number, double goal, forward::Record& record) const {
    const LinePart& part = *line_.parts[number];
    PatchSolver solver(part.line, record, from_ ? PatchSolver::Start() : start_of(part));
    if (from_) {
      const Composite::Member& member = from_->members()[number];
      solver.move(member.result, step_(member.directions));
    }
    return solver.solve(goal);
  }

  [[nodiscard]] PatchSolver::Start start_of(const LinePart& part) const {
    PatchSolver::Start own{{},
                           {},
                           start_.only_this_guess,
                           start_.budget / static_cast<double>(line_.parts.size()),
                           start_.shooting_shares};
    own.budget = std::max(own.budget, std::min(start_.budget, PatchSolver::least_budget));
    for (const int k : part.unknowns) {
      own.unknowns.maps.push_back(start_.unknowns.maps[k]);
      own.unknowns.parameters.push_back(start_.unknowns.parameters[k]);
    }
    if (!start_.guess) return own;
    own.guess = [&](int variable, int order, double place) {
      const bool is_field = variable < static_cast<int>(part.fields.size());
      return is_field ? start_.guess(part.fields[variable], order, place) : 0;
    };
    return own;
  }

  /// The last fields, or else no number anywhere.
  [[nodiscard]] std::shared_ptr<const forward::Approximation> standing() const {
    if (from_) return from_;
    auto blank = std::make_shared<PatchFields>();
    blank->boxes = {line_.system.range.lower, line_.system.range.length() / 2};
    blank->variables = static_cast<int>(line_.problem.fields.size());
    blank->units = 1;
    blank->weights.setConstant(blank->variables, 1, NAN);
    blank->own_unknowns = start_.unknowns;
    blank->sizes.assign(blank->variables, 1);
    return blank;
  }

  const Line& line_;
  forward::Record& record_;
  PatchSolver::Start start_;
  std::shared_ptr<const Composite> from_;
  Vector step_;
};

/// From a polynomial's Legendre coefficients on [−1, 1] to those on a part of that. The nth column
/// is Pₙ(centre + half_width·s), from (n + 1)Pₙ₊₁ = (2n + 1)xPₙ − nPₙ₋₁.
Matrix restriction(Index units, double centre, double half_width) {
  Matrix times_x = centre * Matrix::Identity(units, units);
  for (Index m = 0; m + 1 < units; ++m) {
    const auto n = static_cast<double>(m);
    times_x(m + 1, m) = half_width * (n + 1) / (2 * n + 1);
    times_x(m, m + 1) = half_width * (n + 1) / (2 * n + 3);
  }
  Matrix table = Matrix::Identity(units, units);
  for (Index m = 0; m + 1 < units; ++m) {
    const auto n = static_cast<double>(m);
    table.col(m + 1) = (2 * n + 1) / (n + 1) * times_x * table.col(m) -
                       n / (n + 1) * table.col(std::max<Index>(m - 1, 0));
  }
  return table;
}

}  // namespace

std::vector<std::shared_ptr<const LinePart>> Line::split() const {
  std::vector<std::shared_ptr<const LinePart>> all;
  if (whole != nullptr) return all;
  for (problem::Part& part : problem::independent_parts(problem)) {
    auto found = analysis::line_system(part.problem);
    auto* own = std::get_if<analysis::LineSystem>(&found);
    // The search for other solutions takes the line as one.
    if (own == nullptr || !(own->is_linear || own->starts_from_initial_values())) return {};
    all.push_back(std::make_shared<LinePart>(std::move(part), std::move(*own), *this));
  }
  return all;
}

std::unique_ptr<forward::Solver> make_solver(const Line& line, forward::Record& record,
                                             PatchSolver::Start start) {
  if (line.parts.empty()) return std::make_unique<PatchSolver>(line, record, std::move(start));
  return std::make_unique<PartsSolver>(line, record, std::move(start));
}

std::vector<Piece> pieces_of(const forward::Approximation& fields, std::size_t field_count) {
  std::vector<Piece> pieces;
  if (const auto* own = dynamic_cast<const PatchFields*>(&fields)) {
    std::vector<int>& all = pieces.emplace_back(Piece{own, std::vector<int>(field_count)}).fields;
    std::iota(all.begin(), all.end(), 0);
  } else if (const auto* composite = dynamic_cast<const Composite*>(&fields)) {
    for (const Composite::Member& member : composite->members())
      pieces.push_back({&dynamic_cast<const PatchFields&>(*member.result.fields), member.fields});
  }
  return pieces;
}

double work_of(const forward::Approximation& fields) {
  double work = 0;
  for (const Piece& piece : pieces_of(fields, 0)) work += piece.patches->restart.work;
  return work;
}

std::shared_ptr<const PatchFields> on_one_mesh(
    const std::shared_ptr<const forward::Approximation>& fields, std::size_t field_count) {
  const std::vector<Piece> pieces = pieces_of(*fields, field_count);
  if (pieces.size() < 2) return std::dynamic_pointer_cast<const PatchFields>(fields);
  const auto merged = std::make_shared<PatchFields>();
  merged->variables = static_cast<int>(field_count);
  merged->period = pieces.front().patches->period;
  merged->smoothing = pieces.front().patches->smoothing;
  merged->own_unknowns = fields->unknowns();
  for (int f = 0; f < merged->variables; ++f) merged->sizes.push_back(fields->size(f));
  // Each lower end, with the least half-width that starts there.
  std::map<double, double> boxes;
  for (const auto& [own, numbers] : pieces) {
    merged->units = std::max(merged->units, own->units);
    for (Index patch = 0; patch < own->count(); ++patch) {
      double& half_width = boxes.try_emplace(own->boxes[2 * patch], HUGE_VAL).first->second;
      half_width = std::min(half_width, own->boxes[2 * patch + 1]);
    }
  }
  merged->weights.setZero(static_cast<Index>(boxes.size() * field_count) * merged->units, 1);
  for (auto box = boxes.begin(); box != boxes.end(); ++box) {
    const double lower = box->first;
    const double half_width =
        std::next(box) == boxes.end() ? box->second : (std::next(box)->first - lower) / 2;
    for (const auto& [own, numbers] : pieces) {
      const Index patch = own->flat().owner(lower);
      const double scale = own->boxes[2 * patch + 1];
      const Matrix table = restriction(
          own->units, (lower - own->boxes[2 * patch] + half_width) / scale - 1, half_width / scale);
      for (Index f = 0; f < static_cast<Index>(numbers.size()); ++f) {
        merged->weights.col(0).segment(
            (merged->count() * merged->variables + numbers[f]) * merged->units, own->units) =
            table *
            own->weights.col(0).segment((patch * own->variables + f) * own->units, own->units);
      }
    }
    merged->boxes.insert(merged->boxes.end(), {lower, half_width});
  }
  return merged;
}

}  // namespace jetpinn::patches
