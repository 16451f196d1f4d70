#pragma once

namespace jetpinn::benchmarks {

void register_steps();
void register_algebra();
void register_interfaces();
void register_lines();
void register_space();

}  // namespace jetpinn::benchmarks
