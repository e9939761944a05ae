#include "core/cgroup.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

class Container : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void save(const char* name, const char* text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }
  Cgroups member_of(const char* groups) const {
    save("membership", groups);
    return {root_ / "membership", root_};
  }

 private:
  std::filesystem::path root_ = testing::TempDir() + "envrack-cgroups-" + std::to_string(getpid());
};

TEST_F(Container, LimitsMemoryByTheTightestGroupAbove) {
  save("job/memory.max", "5000\n");
  save("job/task/memory.max", "max\n");
  save("memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(member_of("0::/job/task\n").memory_limit(), 5000U);
  EXPECT_EQ(member_of("5:cpu:/job\n4:blkio,memory:/docker/unseen\n0::/\n").memory_limit(), 7000U);
  EXPECT_EQ(member_of("0::/other\n").memory_limit(), SIZE_MAX);
}

TEST_F(Container, LimitsCoresInVersion2) {
  save("pod/cpu.max", "250000 100000\n");
  save("pod/free/cpu.max", "max 100000\n");
  save("pod/loose/cpu.max", "800000 100000\n");
  save("pod/whole/cpu.max", "100000 50000\n");
  save("broken/cpu.max", "100000 0\n");
  EXPECT_EQ(member_of("0::/pod/free\n").core_limit(), 3U);
  EXPECT_EQ(member_of("0::/pod/loose\n").core_limit(), 3U);
  EXPECT_EQ(member_of("0::/pod/whole\n").core_limit(), 2U);
  EXPECT_EQ(member_of("0::/broken\n").core_limit(), SIZE_MAX);
}

TEST_F(Container, LimitsCoresInVersion1) {
  save("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  save("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  save("cpu,cpuacct/job/cpu.cfs_quota_us", "400001\n");
  save("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(member_of("3:cpuset:/other\n2:cpu,cpuacct:/job/task\n").core_limit(), 5U);
  EXPECT_EQ(member_of("3:cpuset:/job\n2:cpu,cpuacct:/\n").core_limit(), SIZE_MAX);
  save("cpu/cpu.cfs_quota_us", "200000\n");
  save("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(member_of("2:cpuacct,cpu:/docker/unseen\n").core_limit(), 2U);
}

TEST_F(Container, CapsTheDefaultThreadsAndNeverRaisesThem) {
  save("small/cpu.max", "1000 100000\n");
  save("vast/cpu.max", "9000000000 100000\n");
  const std::size_t unlimited = usable_cores(member_of(""));
  EXPECT_EQ(usable_cores(member_of("0::/small\n")), 1U);
  EXPECT_EQ(usable_cores(member_of("0::/vast\n")), unlimited);
}

}  // namespace
}  // namespace envrack::host
