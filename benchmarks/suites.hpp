#pragma once

namespace jetpinn::benchmarks {

void register_steps();
void register_algebra();
void register_interfaces();
void register_lines();

}  // namespace jetpinn::benchmarks
