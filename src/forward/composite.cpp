#include "forward/composite.hpp"

#include <algorithm>
#include <map>

namespace jetpinn::forward {
namespace {

/// Where a column of a member's response goes in one of the whole.
Index column_in_whole(const Composite::Member& member, Index own) {
  return own < column::first_sensitivity
             ? own
             : column::first_sensitivity + member.directions[own - column::first_sensitivity];
}

void take_worst(const Result& part, Result& whole) {
  whole.error = std::max(whole.error, part.error);
  whole.uncorrected_error = std::max(whole.uncorrected_error, part.uncorrected_error);
  if (whole.stop != Stop::failed && part.stop != Stop::at_limit) {
    whole.stop = part.stop;
    whole.failure = part.failure;
  }
  if (part.violation <= whole.violation) return;
  whole.violation = part.violation;
  whole.violated = part.violated;
}

}  // namespace

Result Composite::of(std::vector<Member> members, problem::Unknowns unknowns) {
  const auto whole = std::make_shared<Composite>();
  whole->directions_ = unknowns.size();
  whole->unknowns_ = std::move(unknowns);
  Result result{whole, 0, 0, Stop::at_limit};
  Index rows = 0;
  for (std::size_t m = 0; m < members.size(); ++m) {
    Member& member = members[m];
    while (static_cast<Index>(member.directions.size()) < member.result.fields->directions())
      member.directions.push_back(whole->directions_++);
    for (std::size_t f = 0; f < member.fields.size(); ++f) {
      whole->owners_.resize(std::max<std::size_t>(whole->owners_.size(), member.fields[f] + 1));
      whole->owners_[member.fields[f]] = {m, static_cast<int>(f)};
    }
    take_worst(member.result, result);
    rows += member.result.constraints.rows();
  }
  result.constraints.setZero(rows, column::first_sensitivity + whole->directions_);
  for (const Member& member : members) {
    const Matrix& own = member.result.constraints;
    rows -= own.rows();
    for (Index c = 0; c < own.cols() && own.rows() > 0; ++c)
      result.constraints.col(column_in_whole(member, c)).segment(rows, own.rows()) = own.col(c);
  }
  whole->members_ = std::move(members);
  return result;
}

double Composite::size(int field) const {
  return members_[owners_[field].member].result.fields->size(owners_[field].field);
}

Points Composite::probe_points() const {
  return members_.front().result.fields->probe_points();
}

Vector Composite::effects(const Problem& /*problem*/) const {
  Vector squares = Vector::Zero(directions_);
  for (const Member& member : members_) {
    if (member.directions.empty()) continue;
    const Vector own = member.result.fields->effects(*member.problem);
    for (Index k = 0; k < own.size(); ++k) squares[member.directions[k]] += own[k] * own[k];
  }
  return squares.cwiseSqrt();
}

Matrix Composite::gather(const std::vector<Argument>& arguments, const Points& points,
                         Index columns) const {
  const auto inputs = static_cast<Index>(arguments.size());
  Matrix rows = Matrix::Zero(points.size() * inputs, columns);
  // By member: the arguments as it knows them, and their positions.
  std::map<std::size_t, std::pair<std::vector<Argument>, std::vector<Index>>> asked;
  for (Index i = 0; i < inputs; ++i) {
    Argument read = arguments[i];
    if (read.kind == Argument::Kind::unknown) {
      const problem::UnknownMap& map = unknowns_.maps[read.index];
      const auto own = Eigen::seqN(i, points.size(), inputs);
      rows.col(column::value)(own).setConstant(map.value(unknowns_.parameters[read.index]));
      if (columns > 1) {
        rows.col(column::first_sensitivity + read.index)(own).setConstant(
            map.slope(unknowns_.parameters[read.index]));
      }
      continue;
    }
    const bool of_field =
        read.kind == Argument::Kind::field || read.kind == Argument::Kind::smoothing;
    const Owner owner = of_field ? owners_[read.index] : Owner{0, read.index};
    read.index = owner.field;
    asked[owner.member].first.push_back(std::move(read));
    asked[owner.member].second.push_back(i);
  }
  for (const auto& [number, wanted] : asked) {
    const Member& member = members_[number];
    const Formula formula(wanted.first);
    const Approximation& fields = *member.result.fields;
    const Matrix own =
        columns == 1 ? Matrix(fields.values(formula, points)) : fields.respond(formula, points);
    for (Index c = 0; c < own.cols(); ++c) {
      auto target = rows.col(column_in_whole(member, c));
      for (Index p = 0, row = 0; p < points.size(); ++p) {
        for (const Index position : wanted.second) target[p * inputs + position] = own(row++, c);
      }
    }
  }
  return rows;
}

Matrix Composite::evaluate(const Formula& formula, const Points& points, Index columns) const {
  Matrix arguments = gather(formula.arguments(), points, columns);
  if (formula.is_plain()) return arguments;
  const Index inputs = formula.inputs();
  const Index outputs = formula.outputs();
  Matrix rows = Matrix::Zero(points.size() * outputs, columns);
  Matrix partials(inputs, rows.rows());
  formula.evaluate(static_cast<int>(points.size()), arguments.data(), rows.data(), partials.data());
  for (Index c = 1; c < columns; ++c) {
    if (arguments.col(c).isZero(0)) continue;
    for (Index row = 0; row < rows.rows(); ++row)
      rows(row, c) =
          partials.col(row).dot(arguments.col(c).segment(row / outputs * inputs, inputs));
  }
  return rows;
}

Vector Composite::values(const Formula& formula, const Points& points) const {
  return evaluate(formula, points, 1);
}

Matrix Composite::respond(const Formula& formula, const Points& points) const {
  return evaluate(formula, points, column::first_sensitivity + directions_);
}

}  // namespace jetpinn::forward
