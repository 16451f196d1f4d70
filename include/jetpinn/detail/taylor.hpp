#pragma once

#include "jetpinn/detail/activation.hpp"
#include "jetpinn/detail/portability.hpp"
#include "jetpinn/detail/rule.hpp"

// A jet is an array with one scalar a channel. `AnyRule` is a `Rule` or an `UnrolledRule`.
namespace jetpinn::jets {

/// The jets of f(z) and of f′(z). A change δz changes the first by the jet product f′(z)·δz, so the
/// second is all that the transposed pass needs to know about this activation.
template <class Real, class AnyRule, class Scalar>
JETPINN_KERNEL_FUNCTION void compose(const AnyRule& rule, const ActivationDerivatives<Scalar>& f,
                                     const Scalar* z, Scalar* value, Scalar* slope) {
  value[0] = f[0];
  slope[0] = f[1];
  rule.for_each_derivative([&](int channel) {
    value[channel] = f[1] * z[channel];
    slope[channel] = f[2] * z[channel];
  });
  rule.for_each_chain_term([&](const ChainTerm& term) {
    Scalar monomial = z[term.factors[0]] * z[term.factors[1]];
    if (term.factor_count > 2) monomial = monomial * z[term.factors[2]];
    if (term.factor_count > 3) monomial = monomial * z[term.factors[3]];
    monomial = monomial * static_cast<Real>(term.coefficient);
    value[term.channel] += f[term.factor_count] * monomial;
    slope[term.channel] += f[term.factor_count + 1] * monomial;
  });
}

/// The same from z alone.
template <class Real, class AnyRule, class Scalar>
JETPINN_KERNEL_FUNCTION void activate(const AnyRule& rule, Activation activation, const Scalar* z,
                                      Scalar* value, Scalar* slope) {
  compose<Real>(rule, derivatives<Real>(activation, tangent<Real>(activation, z[0])), z, value,
                slope);
}

/// The transpose of the linear map h ↦ g·h on jets, applied to `adjoint`.
template <class Real, class AnyRule, class Scalar>
JETPINN_KERNEL_FUNCTION void multiply_transposed(const AnyRule& rule, const Scalar* g,
                                                 const Scalar* adjoint, Scalar* result) {
  result[0] = g[0] * adjoint[0];
  rule.for_each_derivative([&](int channel) {
    result[0] += g[channel] * adjoint[channel];
    result[channel] = g[0] * adjoint[channel];
  });
  rule.for_each_product_term([&](const ProductTerm& term) {
    result[term.right] +=
        g[term.left] * (adjoint[term.channel] * static_cast<Real>(term.coefficient));
  });
}

}  // namespace jetpinn::jets
