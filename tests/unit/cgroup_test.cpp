#include "core/platform/cgroup.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <filesystem>
#include <fstream>
#include <random>

namespace parlane::platform {
namespace {

/// A folder that stands in for the root of the file system.
class cgroup : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    const std::filesystem::path file = root_ + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
  }

  void mount_v2(const std::string& group, const std::string& top = "/") const {
    write("/proc/self/cgroup", "0::" + group + "\n");
    write("/proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n35 24 0:30 " + top +
                                      " /cg rw,nosuid shared:9 master:2 - cgroup2 cgroup2 rw\n");
  }

  void mount_v1(const std::string& group, const std::string& top = "/") const {
    write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:" + group + "\n0::/\n");
    write("/proc/self/mountinfo", "30 24 0:26 / /set rw - cgroup cgroup rw,cpuset\n31 24 0:27 " +
                                      top + " /cg rw - cgroup cgroup rw,cpu,cpuacct\n");
  }

  void limit_v1(const std::string& folder, const std::string& quota) const {
    write(folder + "/cpu.cfs_quota_us", quota + "\n");
    write(folder + "/cpu.cfs_period_us", "100000\n");
  }

  [[nodiscard]] int quota() const { return cgroup_cpu_quota(files_below(root_)); }

 private:
  std::string root_ =
      testing::TempDir() + "parlane_cgroup_" + std::to_string(std::random_device()());
};

TEST_F(cgroup, no_files_mean_no_quota) { EXPECT_EQ(quota(), 0); }

TEST_F(cgroup, quotas_round_up_on_both_versions) {
  const std::pair<const char*, int> cases[] = {
      {"50000", 1},  {"100000", 1}, {"150000", 2}, {"1", 1},
      {"400000", 4}, {"max", 0},    {"-1", 0},     {"0", 0},
      {"1.5", 0},    {"", 0},       {"lots", 0},   {"99999999999999999999", 0}};
  for (const auto& [text, cpus] : cases) {
    mount_v2("/a");
    write("/cg/a/cpu.max", std::string(text) + " 100000\n");
    EXPECT_EQ(quota(), cpus) << "v2: " << text;
    mount_v1("/a");
    limit_v1("/cg/a", text);
    EXPECT_EQ(quota(), cpus) << "v1: " << text;
  }
}

TEST_F(cgroup, extreme_numbers_do_not_overflow_or_divide_by_zero) {
  mount_v2("/");
  write("/cg/cpu.max", "18446744073709551615 1\n");
  EXPECT_EQ(quota(), INT_MAX);
  write("/cg/cpu.max", "100000 0\n");
  EXPECT_EQ(quota(), 0);
}

TEST_F(cgroup, the_tightest_of_leaf_parent_and_mount_root_wins) {
  for (const bool v2 : {true, false}) {
    for (const std::string tightest : {"/cg/a/b", "/cg/a", "/cg"}) {
      v2 ? mount_v2("/a/b") : mount_v1("/a/b");
      for (const std::string folder : {"/cg/a/b", "/cg/a", "/cg", "/cg/a/sibling"}) {
        const char* limit = folder == tightest ? "300000" : folder.size() > 9 ? "1" : "800000";
        write(folder + "/cpu.max", std::string(v2 ? limit : "1") + " 100000\n");
        limit_v1(folder, v2 ? "1" : limit);
      }
      EXPECT_EQ(quota(), 3) << tightest << (v2 ? " v2" : " v1");
    }
  }
}

TEST_F(cgroup, a_container_sees_its_group_at_the_top_of_the_mount) {
  mount_v1("/docker/abc/job", "/docker/abc");
  limit_v1("/cg", "400000");
  limit_v1("/cg/job", "200000");
  EXPECT_EQ(quota(), 2);
  mount_v1("/docker/abcdef/job", "/docker/abc");
  EXPECT_EQ(quota(), 4);
}

TEST_F(cgroup, a_group_outside_the_namespace_never_leaves_the_mount) {
  mount_v2("/../elsewhere");
  write("/cg/cpu.max", "200000 100000\n");
  write("/elsewhere/cpu.max", "1 100000\n");
  EXPECT_EQ(quota(), 2);
}

TEST_F(cgroup, the_cpuset_controller_is_not_the_cpu_controller) {
  mount_v1("/");
  limit_v1("/set", "100000");
  EXPECT_EQ(quota(), 0);
}

TEST_F(cgroup, paths_may_hold_blanks) {
  write("/proc/self/cgroup", "0::/my job\n");
  write("/proc/self/mountinfo", "35 24 0:30 / /c\\040g rw - cgroup2 none rw\n");
  write("/c g/my job/cpu.max", "200000 100000\r\n");
  EXPECT_EQ(quota(), 2);
}

TEST_F(cgroup, broken_lines_are_passed_over) {
  write("/proc/self/cgroup", "\n:\nnonsense\n0::/\n");
  write("/proc/self/mountinfo",
        "- - -\n1 2 3 4 5 6 7 8 -\n1 2 3 / /x\\04 6 - cgroup2 a b\n1 2 3 / /cg rw - cgroup2 a rw");
  write("/cg/cpu.max", "300000 100000");
  EXPECT_EQ(quota(), 3);
}

}  // namespace
}  // namespace parlane::platform
