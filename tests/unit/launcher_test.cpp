#include "core/state/launcher.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <list>
#include <map>

namespace parlane::core {
namespace {

TEST(slurm_list, gives_each_node_its_count) {
  const int expected[] = {4, 4, 3, 12, 12, 12};
  for (int node = 0; node < 6; ++node) {
    EXPECT_EQ(parse_tasks_on_node("4(x2),3,12(x3)", node), expected[node]);
  }
  EXPECT_EQ(parse_tasks_on_node(" \"7\"\r", 0), 7);
  EXPECT_EQ(parse_tasks_on_node("2(x2147483647),3(x2147483647),4(x2147483647)", 2147483647), 3);
}

TEST(slurm_list, refuses_a_missing_node_and_bad_text) {
  EXPECT_FALSE(parse_tasks_on_node("4(x2),3", 3));
  EXPECT_FALSE(parse_tasks_on_node("4(x2),3", -1));
  for (const char* text : {"", "0", "-4", "4,", ",4", "4(2)", "4(x)", "4(x0)", "4(x2", "(x2)",
                           "4(x2)3", "4,x", "99999999999", "4(x99999999999)"}) {
    EXPECT_FALSE(parse_tasks_on_node(text, 0)) << text;
  }
}

TEST(cpu_list, has_ranges_and_single_cpus) {
  using platform::parse_cpu_list;
  EXPECT_EQ(parse_cpu_list("0\n"), std::vector<int>{0});
  EXPECT_EQ(parse_cpu_list("0-3,8,10-11\n"), (std::vector<int>{0, 1, 2, 3, 8, 10, 11}));
  for (const char* text : {"", "\n", "3-1", "-1", "0-", "0,", "0 1", "0-2147483647"}) {
    EXPECT_FALSE(parse_cpu_list(text)) << text;
  }
}

/// A node with 64 CPUs, and no launcher until a test sets its variables.
class launcher : public testing::Test {
 protected:
  void SetUp() override { clear(); }
  void TearDown() override { clear(); }

  static void set(const std::string& assignment) {
    // putenv, which every system has, keeps the pointer.
    static auto* const kept = new std::list<std::string>;
    putenv(kept->emplace_back(assignment).data());
  }

  static void clear() {
    for (const std::string name :
         {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE",
          "SLURM_NODEID", "SLURM_CPUS_ON_NODE", "SLURM_GTIDS", "SLURM_PTY_PORT",
          "SLURM_TASKS_PER_NODE", "SLURM_NTASKS"}) {
      set(name + "=");
    }
  }

  rank_share share(int quota = 0) {
    return share_of_node(quota, [&](const std::string& path) { return files[path]; })
        .value_or(rank_share{no_share, ""});
  }

  void expect_share(int cpus, const char* variable) {
    EXPECT_EQ(share().cpus, cpus);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, variable, share().source);
  }

  static constexpr int no_share = 0;
  std::map<std::string, std::string> files{{"/sys/devices/system/cpu/online", "0-63\n"}};
};

TEST_F(launcher, mpirun_comes_before_the_slurm_step_around_it) {
  EXPECT_EQ(share().cpus, no_share);
  set("SLURM_STEP_TASKS_PER_NODE=2");
  expect_share(32, "SLURM_STEP_TASKS_PER_NODE");
  set("SLURM_CPUS_ON_NODE=2");
  set("MPI_LOCALNRANKS=4");
  expect_share(16, "MPI_LOCALNRANKS");
  set("OMPI_COMM_WORLD_LOCAL_SIZE=8");
  expect_share(8, "OMPI_COMM_WORLD_LOCAL_SIZE");
  set("OMPI_COMM_WORLD_LOCAL_SIZE=1");
  EXPECT_EQ(share().cpus, no_share);
}

TEST_F(launcher, a_share_rounds_down_to_at_least_one) {
  set("MPI_LOCALNRANKS=5");
  EXPECT_EQ(share().cpus, 12);
  set("MPI_LOCALNRANKS=100");
  EXPECT_EQ(share().cpus, 1);
}

TEST_F(launcher, ranks_divide_a_quota_that_is_below_the_cpus) {
  set("MPI_LOCALNRANKS=4");
  EXPECT_EQ(share(8).cpus, 2);
  EXPECT_EQ(share(128).cpus, 16);
}

TEST_F(launcher, ranks_divide_their_cpuset_and_not_the_machine) {
  set("MPI_LOCALNRANKS=4");
  files["/proc/self/cpuset"] = "/job/step\n";
  files["/sys/fs/cgroup/cpuset/cpuset.effective_cpus"] = "0-31\n";
  EXPECT_EQ(share().cpus, 8);
  files["/sys/fs/cgroup/cpuset/job/step/cpuset.effective_cpus"] = "0-7,32-39\n";
  EXPECT_EQ(share().cpus, 4);
  files["/sys/fs/cgroup/job/step/cpuset.cpus.effective"] = "8-15\n";
  EXPECT_EQ(share().cpus, 2);
}

TEST_F(launcher, a_slurm_step_divides_its_own_cpus_on_its_own_node) {
  set("SLURM_STEP_TASKS_PER_NODE=4(x2),3");
  set("SLURM_CPUS_ON_NODE=12");
  set("SLURM_NODEID=1");
  set("SLURM_GTIDS=4,5,6,7");
  EXPECT_EQ(share().cpus, 3);
  set("SLURM_NODEID=2");
  set("SLURM_GTIDS=8,9,10");
  EXPECT_EQ(share().cpus, 4);
}

TEST_F(launcher, a_batch_script_is_no_rank) {
  set("SLURM_TASKS_PER_NODE=8(x2)");
  set("SLURM_NTASKS=16");
  set("SLURM_NODEID=0");
  EXPECT_EQ(share().cpus, no_share);
  // Submitted from within a step, whose variables it inherits.
  set("SLURM_STEP_TASKS_PER_NODE=4");
  set("SLURM_GTIDS=0");
  EXPECT_EQ(share().cpus, no_share);
}

TEST_F(launcher, an_interactive_shell_is_no_rank) {
  set("SLURM_STEP_TASKS_PER_NODE=4");
  set("SLURM_PTY_PORT=39933");
  EXPECT_EQ(share().cpus, no_share);
}

TEST_F(launcher, a_bad_value_warns_once_and_the_next_launcher_decides) {
  set("OMPI_COMM_WORLD_LOCAL_SIZE=many");
  set("MPI_LOCALNRANKS=2");
  testing::internal::CaptureStderr();
  expect_share(32, "MPI_LOCALNRANKS");
  const std::string errors = testing::internal::GetCapturedStderr();
  EXPECT_EQ(errors.find("parlane: ignoring OMPI_COMM_WORLD_LOCAL_SIZE=\"many\""), 0U);
  EXPECT_EQ(errors.rfind("parlane:"), 0U);
}

}  // namespace
}  // namespace parlane::core
