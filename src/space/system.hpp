#pragma once

#include <deque>
#include <expected>
#include <memory>
#include <string>
#include <vector>

#include "space/scan.hpp"
#include "space/switches.hpp"

namespace jetpinn::space {

/// A formula that should vanish, and the derivatives that it reads on one or two sides.
struct Relation {
  /// One partial derivative of one field.
  struct Channel {
    int side = 0;
    int field = 0;
    /// The position in the side's `derivatives`.
    int slot = 0;
    /// The arguments that it enters, each with its weight.
    std::vector<std::pair<int, double>> uses{};
  };

  Relation(std::string own_name, Formula own_formula, int fields,
           std::vector<MultiIndex> first_derivatives = {});

  std::string name;
  Formula formula;
  /// Empty, or what each output should equal instead of zero.
  std::vector<double> targets{};
  std::array<std::vector<MultiIndex>, 2> derivatives;
  std::vector<Channel> channels;
};

struct Condition {
  const Relation* relation = nullptr;
  Region::Patch place;
  Scan scan;

  [[nodiscard]] Axes fixed() const;
  /// It holds on faces or on a shape's surface, and not throughout or on edges and points.
  [[nodiscard]] bool is_on_surface() const { return place.surface || fixed().count() == 1; }
};

/// The physics in two or more coordinates, as patches take it.
struct System {
  Domain domain;
  std::vector<FieldDeclaration> fields;
  /// For each field, along each axis.
  std::vector<MultiIndex> orders;
  /// For each field: whether its level is arbitrary, and whether it only enforces a constraint on
  /// fields of higher order, as a pressure does.
  std::vector<bool> is_gauge, is_multiplier;
  std::deque<Relation> relations;
  /// They share one list of derivatives, the first of which is the value.
  std::vector<const Relation*> equations;
  std::vector<Scan> equation_scans;
  std::vector<Condition> conditions;
  /// On faces along each axis: within a material, and where the equations switch. Each may be null.
  std::array<const Relation*, max_coordinates> continuity{}, planar_jumps{};
  const Relation* curved_jumps = nullptr;
  std::unique_ptr<const Switches> switches;
  std::vector<Break> declared_breaks;
  /// For each unknown, whether it may move a jump.
  std::vector<bool> moves_switches;
  /// The axis along which it is marched, or −1.
  int time = -1;
  bool is_linear = false;
  /// Part of it is a functor, into which nothing can look.
  bool is_opaque = false;
  /// A differentiated quantity reads the place.
  bool has_varying_fluxes = false;
  /// The width of point sources as a share of the domain, or 0 if there is none.
  double source_width = 0;

  [[nodiscard]] int dimension() const { return domain.dimension(); }
  [[nodiscard]] int field_count() const { return static_cast<int>(fields.size()); }
  /// Whether some relation reads such an argument.
  [[nodiscard]] bool reads(Argument::Kind kind) const;
};

/// The system, or else why patches cannot take the problem. A point source is spread over a width
/// that the tolerance hides.
std::expected<std::shared_ptr<const System>, std::string> make_system(const Problem& problem,
                                                                      double tolerance);

}  // namespace jetpinn::space
