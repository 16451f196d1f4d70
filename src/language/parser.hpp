#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expression/graph.hpp"
#include "jetpinn/vocabulary.hpp"

namespace jetpinn::language {

using expression::Graph;
using expression::Op;

/// Reads expressions into one graph, in the names of a problem and a vocabulary.
class Parser {
 public:
  /// With `for_training`, roots and fractional powers of fields are defined below zero too,
  /// and steps in fields are steep ramps.
  Parser(const Problem& problem, const Vocabulary& vocabulary, bool for_training = false)
      : problem_(problem), vocabulary_(vocabulary), for_training_(for_training) {}

  int expression(std::string_view text);
  /// "left = right", as left − right.
  int equation(std::string_view text);
  /// An expression of constants alone.
  double constant(std::string_view text);
  /// One output for each node. Sums of one field's derivatives become single channels.
  [[nodiscard]] Formula compile(const std::vector<int>& nodes) const;

  /// Every declared name that has been read.
  std::set<std::string> used;
  /// A name stands for this experiment's own, where it has one.
  std::string experiment;

 private:
  class Reader;

  int resolve(const std::string& name);
  [[nodiscard]] int find(const std::string& name);
  [[nodiscard]] int find_declared(const std::string& name);
  int differentiated(int node, const std::string& name, const std::string& letters);
  int call(Op op, int a, int b);
  int smoothing_width(int node, int field);
  int inside(const std::string& shape);

  const Problem& problem_;
  const Vocabulary& vocabulary_;
  bool for_training_;
  Graph graph_;
  /// −1 while a definition is being read.
  std::map<std::string, int> definitions_;
  std::map<std::string, int> inputs_;
  int nesting_ = 0;
};

/// Such as ka[3]. The name itself if there is no experiment.
std::string own_name(const std::string& name, const std::string& experiment);
bool is_reserved(const std::string& name);
bool is_identifier(std::string_view text);
/// "; did you mean 'x'?" for the nearest of the names if one is near, and otherwise the list.
std::string suggestion(const std::string& name, const std::vector<std::string>& names);

}  // namespace jetpinn::language
