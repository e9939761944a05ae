#include <gtest/gtest.h>

#include <algorithm>
#include <envrack/kit/growing_array.hpp>

namespace envrack::kit {
namespace {

// An allocator writes into the start of what it frees, so the first value shows a late read.
TEST(GrowingArray, TakesItsOwnValuesWhileItMoves) {
  GrowingArray<double> values;
  values.push_back(1.5);
  for (int i = 0; i < 1000; ++i) values.push_back(values[0]);
  values.append({values.data(), values.size()});
  EXPECT_EQ(std::count(values.begin(), values.end(), 1.5), 2002);
}

}  // namespace
}  // namespace envrack::kit
