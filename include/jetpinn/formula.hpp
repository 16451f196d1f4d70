#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "jetpinn/derivative.hpp"
#include "jetpinn/geometry.hpp"

namespace jetpinn {

/// A plane in which a point is mirrored.
struct Mirror {
  Coordinate coordinate;
  double position = 0;

  bool operator==(const Mirror& other) const {
    return coordinate.axis == other.coordinate.axis && position == other.position;
  }
};

/// A handle from `Problem::field`, or a derivative of one, or a sum of its derivatives.
struct Field {
  int index = 0;
  Derivative derivative{Partial{}};
  /// If set, the field is read at the point's mirror image.
  std::optional<Mirror> mirror{};

  /// `u.d(x, 2).d(y)` is ∂³u/∂x²∂y.
  [[nodiscard]] Field d(Coordinate x, int order = 1) const;
};

/// Sums of one field's derivatives, such as `u.d(x, 2) + u.d(y, 2)`, cost a single channel.
Field operator+(Field a, const Field& b);
Field operator-(const Field& a, const Field& b);
Field operator*(double weight, Field field);
Field laplacian(const Field& field, const std::vector<Coordinate>& coordinates);

/// A handle from `Problem::unknown`.
struct Unknown {
  int index = 0;
};

/// One component of the outward normal, in a condition on the boundary.
struct Normal {
  Coordinate coordinate;
};

/// A width over which to round a kink in a function of `field`, such as √h at 0. The solver makes
/// it a small share of the field's size, and counts its effect as error.
struct Smoothing {
  Field field;
};

/// One number that a formula reads at each point.
struct Argument {
  enum class Kind : std::uint8_t { field, unknown, coordinate, normal, smoothing };

  Kind kind = Kind::field;
  /// Of the field, the unknown or the coordinate.
  int index = 0;
  Derivative derivative{};
  std::optional<Mirror> mirror{};

  bool operator==(const Argument& other) const {
    return kind == other.kind && index == other.index && derivative == other.derivative &&
           mirror == other.mirror;
  }
};

/// One or more functions of fields, unknowns and coordinates: an equation's residuals, a condition,
/// an observed or a derived quantity. `formula` in functor.hpp makes one from a generic lambda.
class Formula {
 public:
  /// For each of `count` points, reads the arguments and writes the outputs and, output by output,
  /// their partials with respect to each argument. It is called from several threads at once.
  using Kernel =
      std::function<void(int count, const double* arguments, double* outputs, double* partials)>;

  struct Source;

  Formula(const Field& field);
  Formula(Unknown unknown);
  Formula(Coordinate coordinate);
  Formula(Normal normal);
  Formula(const Smoothing& smoothing);
  /// The arguments themselves.
  explicit Formula(std::vector<Argument> arguments);
  /// The outputs of several formulas, one after another.
  Formula(std::initializer_list<Formula> parts) : Formula(std::vector<Formula>(parts)) {}
  explicit Formula(const std::vector<Formula>& parts);
  /// A kernel whose arguments are the outputs of `inner`.
  Formula(const Formula& inner, int outputs, Kernel kernel);

  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
  [[nodiscard]] int inputs() const { return static_cast<int>(arguments_.size()); }
  [[nodiscard]] int outputs() const { return outputs_; }
  /// Whether the outputs are the arguments themselves.
  [[nodiscard]] bool is_plain() const { return !source_; }
  /// How it was put together, for the library's own analysis. Null if it is plain.
  [[nodiscard]] const Source* source() const { return source_.get(); }
  void evaluate(int count, const double* arguments, double* outputs, double* partials) const;

 private:
  std::vector<Argument> arguments_;
  int outputs_ = 1;
  std::shared_ptr<const Source> source_;
};

/// A number that stands where an unknown could.
Formula constant(double value);

/// The outward normal derivative, in the plane or space of these coordinates.
Formula normal_derivative(const Field& field, const std::vector<Coordinate>& coordinates);

}  // namespace jetpinn
