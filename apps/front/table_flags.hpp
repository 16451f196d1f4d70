#pragma once

#include <string>
#include <vector>

#include "jetpinn/table.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace jetpinn::front {

/// The flags that do for a table on the command line what a problem file's keys do for its own.
void add_table_flags(CLI::App& app, TableOptions& options);

/// As `read_table`, with messages that name the flags.
Table read_flagged_table(const std::string& path, const std::vector<std::string>& coordinates,
                         const std::vector<std::string>& quantities, const TableOptions& options);

}  // namespace jetpinn::front
