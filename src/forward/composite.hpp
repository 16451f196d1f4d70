#pragma once

#include <memory>
#include <vector>

#include "forward/solver.hpp"

namespace jetpinn::forward {

/// The fields of independent parts of a problem, side by side. Its free modes are those of each
/// part in turn.
class Composite final : public Approximation {
 public:
  struct Member {
    Result result;
    /// The numbers that its fields and its sensitivities have in the whole.
    std::vector<int> fields;
    std::vector<Index> directions;
    /// It is read only while the whole is being solved.
    const Problem* problem = nullptr;
  };

  /// Each member's `directions` are to hold its unknowns', and its modes' are added.
  static Result of(std::vector<Member> members, problem::Unknowns unknowns);

  [[nodiscard]] Vector values(const Formula& formula, const Points& points) const override;
  [[nodiscard]] Matrix respond(const Formula& formula, const Points& points) const override;
  [[nodiscard]] problem::Unknowns unknowns() const override { return unknowns_; }
  [[nodiscard]] Index directions() const override { return directions_; }
  [[nodiscard]] double size(int field) const override;
  [[nodiscard]] Points probe_points() const override;
  [[nodiscard]] Vector effects(const Problem& problem) const override;

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

 private:
  struct Owner {
    std::size_t member = 0;
    int field = 0;
  };

  /// A row for each argument at each point: a response, or its first column alone.
  [[nodiscard]] Matrix gather(const std::vector<Argument>& arguments, const Points& points,
                              Index columns) const;
  [[nodiscard]] Matrix evaluate(const Formula& formula, const Points& points, Index columns) const;

  std::vector<Member> members_;
  /// For each field.
  std::vector<Owner> owners_;
  problem::Unknowns unknowns_;
  Index directions_ = 0;
};

}  // namespace jetpinn::forward
