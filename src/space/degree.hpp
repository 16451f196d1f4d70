#pragma once

namespace jetpinn::space {

class Geometry;

/// The units' degree for a relative error. It is lower where cuts keep the patches small anyway.
int degree_for(const Geometry& geometry, double goal);

}  // namespace jetpinn::space
