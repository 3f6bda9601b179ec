#include "base/process_limits.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace sluice::test::process_limits_test {
namespace {

class process_limits : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& content) const {
    const std::filesystem::path file = folder_ + "/" + name;
    create_directories(file.parent_path());
    std::ofstream(file) << content << '\n';
  }

  std::size_t cores() const { return detail::usable_cores({folder_ + "/membership", folder_}); }
  std::size_t memory() const { return detail::memory_limit({folder_ + "/membership", folder_}); }

 private:
  std::string folder_ = ::testing::TempDir() + "sluice-cgroup-" + std::to_string(getpid());
};

class cpu_quota : public process_limits {
 protected:
  void SetUp() override {
    if (cores() < 2) GTEST_SKIP() << "no quota can lower one core";
  }
};

TEST_F(process_limits, follow_the_affinity_mask) {
  std::thread([&] {
    cpu_set_t mask{};
    ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    EXPECT_EQ(cores(), static_cast<std::size_t>(CPU_COUNT(&mask)));
    CPU_ZERO(&mask);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    EXPECT_EQ(cores(), 1U);
  }).join();
}

TEST_F(cpu_quota, is_rounded_up_to_whole_cores) {
  write("membership", "0::/app");
  write("app/cpu.max", "10000 100000");
  EXPECT_EQ(cores(), 1U);
  write("app/cpu.max", "100000 100000");
  EXPECT_EQ(cores(), 1U);
  write("app/cpu.max", "100001 100000");
  EXPECT_EQ(cores(), 2U);
}

TEST_F(cpu_quota, of_an_ancestor_binds_too) {
  write("membership", "0::/pod/app");
  write("pod/app/cpu.max", "max 100000");
  write("pod/cpu.max", "100000 100000");
  EXPECT_EQ(cores(), 1U);
}

TEST_F(cpu_quota, is_found_in_a_container_that_sees_its_group_as_the_root) {
  write("membership", "0::/");
  write("cpu.max", "100000 100000");
  EXPECT_EQ(cores(), 1U);
}

TEST_F(cpu_quota, is_read_from_cgroup_v1) {
  const std::size_t unlimited = cores();
  write("membership", "5:cpuset:/other\n4:cpu,cpuacct:/app");
  write("cpu/other/cpu.cfs_quota_us", "100000");
  write("cpu/other/cpu.cfs_period_us", "100000");
  write("cpu/app/cpu.cfs_quota_us", "-1");
  write("cpu/app/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cores(), unlimited);
  write("cpu/app/cpu.cfs_quota_us", "100000");
  EXPECT_EQ(cores(), 1U);
}

TEST_F(cpu_quota, is_ignored_when_absent_too_generous_or_unreadable) {
  const std::size_t unlimited = cores();
  write("membership", "0::/app");
  for (const char* content : {"max 100000", "900000000 100", "100000 0", "", "many", "100000"}) {
    write("app/cpu.max", content);
    EXPECT_EQ(cores(), unlimited) << content;
  }
}

TEST_F(process_limits, take_the_least_memory_limit_among_the_ancestors) {
  write("membership", "0::/pod/app");
  write("pod/app/memory.max", "8000000");
  write("pod/memory.max", "4000000");
  write("memory.max", "max");
  EXPECT_EQ(memory(), 4'000'000U);
}

TEST_F(process_limits, read_the_memory_limit_from_cgroup_v1) {
  const std::size_t unlimited = memory();
  write("membership", "9:memory:/app");
  write("memory/app/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(memory(), unlimited);
  write("memory/app/memory.limit_in_bytes", "4000000");
  EXPECT_EQ(memory(), 4'000'000U);
}

}  // namespace
}  // namespace sluice::test::process_limits_test
