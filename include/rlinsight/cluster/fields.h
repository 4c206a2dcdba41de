#pragma once

#include <boost/pfr/core.hpp>
#include <tuple>
#include <type_traits>

namespace rlinsight::wire {

// Calls `visit` on each member of a plain struct, pair or array, so that a new member needs no code here. g++
// 12 crashes in PFR ("check_noexcept_r") on a member that is an array of classes, unless it is declared as
// `std::array<Tally, 3> tallies = std::array<Tally, 3>();`.
template <typename T, typename Visit>
void for_each_field(T& value, const Visit& visit) {
  if constexpr (requires { std::tuple_size<std::remove_const_t<T>>::value; }) {
    std::apply([&](auto&... field) { (visit(field), ...); }, value);
  } else {
    // Not through structure_tie: a std::tuple for each struct is slow to compile.
    boost::pfr::for_each_field(value, visit);
  }
}

}  // namespace rlinsight::wire
