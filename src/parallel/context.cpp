#include "parallel/context.hpp"

#include <utility>

namespace jetpinn::parallel {
namespace {

thread_local const Context* innermost = nullptr;

}  // namespace

const Context& context() {
  static const Context alone{{Device::host}};
  return innermost != nullptr ? *innermost : alone;
}

Scope::Scope(const Context& context) : outer_(std::exchange(innermost, &context)) {}

Scope::Scope() : outer_(std::exchange(innermost, nullptr)) {}

Scope::~Scope() {
  innermost = outer_;
}

}  // namespace jetpinn::parallel
