#pragma once

#include "patches/fields.hpp"

namespace jetpinn::verify {

/// Places in every patch, which crowd towards its ends, with the length that each stands for.
struct Samples {
  static constexpr Index usual_count = 400;

  Points points;
  std::vector<double> lengths;

  void add(const patches::PatchFields& fields, Index fewest_in_all = usual_count);
};

/// How far some fields are from those on patches, on the patches of both. It is the worst field's,
/// and the greater of its largest and its root mean square difference, each relative to the field's
/// own variation. Only the latter counts for the fields that `may_jump`, since a jump's place is
/// never exact.
double distance(const forward::Approximation& fields, const forward::Approximation& reference,
                const std::vector<bool>& may_jump);

}  // namespace jetpinn::verify
