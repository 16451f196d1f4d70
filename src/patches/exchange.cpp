#include "patches/exchange.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "parallel/ranks.hpp"
#include "patches/fields.hpp"

namespace jetpinn::patches {
namespace {

/// Writes results as numbers, or reads them back, by one list of their members.
class Parcel {
 public:
  std::vector<double> numbers;
  /// If set, the next number to be read.
  const double* cursor = nullptr;

  template <class... Items>
  void operator()(Items&... items) {
    (carry(items), ...);
  }

 private:
  template <class Item>
  void carry(Item& item) {
    if constexpr (std::is_arithmetic_v<Item>) {
      if (cursor != nullptr) item = static_cast<Item>(*cursor++);
      if (cursor == nullptr) numbers.push_back(static_cast<double>(item));
    } else if constexpr (std::is_same_v<Item, Matrix> || std::is_same_v<Item, Vector>) {
      Index rows = item.rows();
      Index columns = item.cols();
      (*this)(rows, columns);
      item.resize(rows, columns);
      std::for_each(item.data(), item.data() + item.size(), std::ref(*this));
    } else {
      std::size_t size = item.size();
      carry(size);
      item.resize(size);
      for (auto& entry : item) carry(entry);
    }
  }

  void carry(problem::UnknownMap& map) { (*this)(map.bounds.lower, map.bounds.upper, map.scale); }

  void carry(std::pair<int, PatchFields::Neighbours>& entry) {
    (*this)(entry.first, entry.second.below, entry.second.above, entry.second.distance);
  }

  void carry(std::shared_ptr<const forward::Expansion>& fields) {
    PatchFields own = cursor != nullptr ? PatchFields() : dynamic_cast<const PatchFields&>(*fields);
    std::vector<std::pair<int, PatchFields::Neighbours>> neighbours(own.neighbours.begin(),
                                                                    own.neighbours.end());
    auto& [start, subdivision, magnitudes, work, shoots] = own.restart;
    (*this)(own.boxes, own.variables, own.units, own.period, own.weights, own.own_unknowns.maps,
            own.own_unknowns.parameters, own.sizes, own.smoothing, neighbours, start, subdivision,
            magnitudes, work, shoots);
    own.neighbours = {neighbours.begin(), neighbours.end()};
    fields = std::make_shared<PatchFields>(std::move(own));
  }

  void carry(forward::Result& result) {
    auto fields = std::dynamic_pointer_cast<const forward::Expansion>(result.fields);
    auto stop = static_cast<int>(result.stop);
    (*this)(fields, result.error, result.uncorrected_error, stop, result.failure,
            result.constraints, result.violation, result.violated);
    result.fields = fields;
    result.stop = static_cast<forward::Stop>(stop);
  }
};

}  // namespace

void exchange(std::vector<forward::Result>& results) {
  Parcel parcel;
  for (std::size_t number = 0; number < results.size(); ++number) {
    if (results[number].fields) parcel(number, results[number]);
  }
  const std::vector<double> sizes =
      parallel::from_all_ranks(static_cast<double>(parcel.numbers.size()));
  const auto before = [&](int rank) {
    return static_cast<Index>(std::accumulate(sizes.begin(), sizes.begin() + rank, 0.0));
  };
  std::vector<double> all(before(parallel::rank_count()));
  std::copy(parcel.numbers.begin(), parcel.numbers.end(), all.begin() + before(parallel::rank()));
  parallel::sum_over_ranks(all.data(), static_cast<Index>(all.size()));
  for (parcel.cursor = all.data(); parcel.cursor != all.data() + all.size();) {
    std::size_t number = 0;
    parcel(number);
    parcel(results[number]);
  }
}

}  // namespace jetpinn::patches
