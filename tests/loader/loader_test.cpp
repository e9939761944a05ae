#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "fixture.hpp"
#include "loader/image.hpp"
#include "loader/process.hpp"

// Stands in for the system's, since a test cannot mount anything.
static bool mounted_noexec = false;
extern "C" int statvfs(const char* /*path*/, struct statvfs* system) noexcept {
  system->f_flag = mounted_noexec ? ST_NOEXEC : 0;
  return 0;
}

namespace envrack::host {
namespace {

TEST_F(Loader, DescribesWithoutLoading) {
  const fs::path path = write("a.so", sample("first"));
  const auto registry = discover();
  const auto& all = registry->components();
  const auto info =
      std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.path == path; });
  ASSERT_NE(info, all.end());
  EXPECT_EQ(info->kind, ENVRACK_KIND_REWARD);
  EXPECT_EQ(info->name + info->version + info->summary + info->schema,
            R"(sample1.0.0Pays nothing{"properties": {}})");
  EXPECT_EQ(info->flags, ENVRACK_COMPONENT_HEAVY);
  EXPECT_EQ(info->state_revision, 7);
  EXPECT_EQ(count(temporary), 0);
  EXPECT_FALSE(mentions(read_file("/proc/self/maps", 1 << 24), "/a.so"));
}

TEST_F(Loader, NamesEveryFaultAndGoesOn) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"crash", "crashed (Aborted)"},
      {"crash", "the licence file is missing"},
      {"crash_on_unload", "crashed"},
      {"exit", "exited with status 0"},
      {"wild_pointer", "while being loaded"},
      {"missing_symbol", "undefined symbol: provided_elsewhere"},
      {"dependent", "helper.so: cannot open"},
      {"no_entry", "does not export envrack_entry"},
      {"null_entry", "returned NULL"},
      {"newer_major", "built for ABI 9.3, and this host has ABI 1."},
      {"newer_minor", "built for ABI 1.99, and this host has ABI 1."},
      {"short_entry", "struct_size is 8"},
      {"empty", "no components"},
      {"twice", "reward 'sample' twice"},
      {"bad_schema", "schema of reward 'sample' is not JSON"}};
  for (const auto& [name, reason] : faults) write(name + ".so", sample(name));
  write("text.so", "This is not a library, whatever its name says.");
  write("nothing.so", "");
  write("foreign.so", sample("first").replace(18, 1, 1, '\x08'));
  fs::create_directory(folder / "folder.so");
  fs::create_symlink("nowhere", folder / "link.so");
  write("z.so", sample("second"));

  const auto registry = discover();
  for (const auto& [name, reason] : faults) {
    EXPECT_TRUE(mentions(problem(registry, folder / (name + ".so")), reason)) << name;
  }
  EXPECT_TRUE(mentions(problem(registry, folder / "text.so"), "not a shared library"));
  EXPECT_TRUE(mentions(problem(registry, folder / "nothing.so"), "half written (0 bytes)"));
  EXPECT_TRUE(mentions(problem(registry, folder / "foreign.so"), "another processor"));
  EXPECT_TRUE(mentions(problem(registry, folder / "folder.so"), "not a regular file"));
  EXPECT_TRUE(mentions(problem(registry, folder / "link.so"), "link to nothing"));
  EXPECT_EQ(number(load(registry)), 2);

  const std::string unknown = error_of([&] { load(registry, "smaple"); });
  EXPECT_TRUE(mentions(unknown, "did you mean 'sample'"));
  EXPECT_TRUE(mentions(unknown, "skipped " + to_utf8(folder / "crash.so")));
}

TEST_F(Loader, StopsAHangAndGoesOn) {
  setenv("ENVRACK_PROBE_TIMEOUT", "2", 1);
  const fs::path hang = write("a.so", sample("hang"));
  write("b.so", sample("first"));
  const auto registry = discover();
  EXPECT_TRUE(mentions(problem(registry, hang), "hung while loading"));
  EXPECT_EQ(number(load(registry)), 1);

  setenv("ENVRACK_PROBE_TIMEOUT", "3", 1);
  EXPECT_TRUE(mentions(problem(registry->rediscover({{folder}}), hang), "after 2 s"));
  setenv("ENVRACK_PROBE_TIMEOUT", "soon", 1);
  EXPECT_TRUE(mentions(error_of([&] { discover(); }), "ENVRACK_PROBE_TIMEOUT is 'soon'"));
}

TEST_F(Loader, IgnoresWhatAPluginPrints) {
  const fs::path chatty = write("a.so", sample("chatty"));
  write("b.so", sample("renamed"));
  const auto registry = discover();
  EXPECT_EQ(problem(registry, chatty), "");
  EXPECT_EQ(load(registry, "renamed")->info.path, folder / "b.so");
}

TEST_F(Loader, DoesNotBlameALibraryForAnEarlierOne) {
  write("a.so", sample("poison"));
  write("b.so", sample("first"));
  EXPECT_EQ(number(load(discover())), 1);
}

TEST_F(Loader, RefusesEveryTruncationAndBlankTail) {
  const std::string whole = sample("first");
  check_image(whole);
  for (std::size_t size = 0; size < whole.size(); size += 7) {
    EXPECT_TRUE(mentions(error_of([&] { check_image(whole.substr(0, size)); }), "truncated"));
    // The last entry of the section table, 64 bytes long, is nothing that loading needs.
    if (size + 64 > whole.size()) continue;
    const std::string blank = whole.substr(0, size) + std::string(whole.size() - size, '\0');
    if (size == 0 || size >= 64) {
      EXPECT_THROW(check_image(blank), InputError) << size;
    }
  }
  const fs::path half = write("a.so", whole.substr(0, whole.size() / 2));
  EXPECT_TRUE(mentions(problem(discover(), half), "truncated or half written"));
}

TEST_F(Loader, SearchesInOrderAndSaysWhatIsHidden) {
  std::vector<fs::path> files;
  for (const char* name : {"4/a.so", "3/a.so", "2/a.so", "1/a.so"}) {
    files.push_back(write(name, sample("first")));
  }
  const std::string setting = ":" + to_utf8(folder / "2") + "::" + to_utf8(folder / "gone");
  setenv("ENVRACK_PLUGIN_PATH", setting.c_str(), 1);
  const auto registry =
      Registry::discover({{files[0]}, {folder / "3", folder / "4"}, {folder / "1"}});
  EXPECT_EQ(load(registry)->info.path, files[0]);
  EXPECT_EQ(load(registry)->info.hides, std::vector(files.begin() + 1, files.end()));
  EXPECT_EQ(problem(registry, files[1]), "");
  EXPECT_TRUE(mentions(problem(registry, folder / "gone"), "does not exist"));
  EXPECT_TRUE(mentions(error_of([&] { Registry::discover({{}, {folder / "gone"}}); }), "gone"));
}

TEST_F(Loader, ReportsOneNameTwiceInAFolder) {
  write("a.so", sample("first"));
  const fs::path later = write("b.so", sample("second"));
  const auto registry = discover();
  EXPECT_EQ(number(load(registry)), 1);
  EXPECT_TRUE(mentions(problem(registry, later), "reward 'sample' is hidden by"));
}

TEST_F(Loader, SurvivesBeingOverwrittenAndLoadsTheRebuild) {
  write("a.so", sample("first"));
  write("b.so", sample("renamed"));
  const auto before = discover();
  const auto old = load(before);
  const auto bystander = load(before, "renamed");
  EXPECT_FALSE(before->outdated());

  write("a.so", sample("second") + "longer, in case the clock is coarse");
  write("b.so", sample("renamed"));
  EXPECT_TRUE(before->outdated());
  const auto after = before->rediscover(before->paths());
  EXPECT_FALSE(after->outdated());
  EXPECT_EQ(number(old), 1);
  EXPECT_EQ(number(load(after)), 2);
  EXPECT_NE(load(after)->library_hash, old->library_hash);
  EXPECT_EQ(load(after, "renamed")->original, bystander->original);

  fs::remove(folder / "b.so");
  EXPECT_TRUE(after->outdated());
}

TEST_F(Loader, ABrokenRebuildDoesNotUncoverWhatItHid) {
  write("mine/a.so", sample("second"));
  write("a.so", sample("first"));
  auto registry = Registry::discover({{folder / "mine", folder}});
  write("mine/a.so", sample("second").substr(0, 999));
  for (int looks = 0; looks < 2; ++looks) {
    registry = registry->rediscover(registry->paths());
    EXPECT_TRUE(mentions(error_of([&] { load(registry); }), "mine/a.so: it is truncated"));
  }
  write("mine/a.so", sample("second"));
  EXPECT_EQ(number(load(registry->rediscover(registry->paths()))), 2);
}

TEST_F(Loader, ProbesAgainWhatChangedAfterDiscovery) {
  write("a.so", sample("first"));
  const auto registry = discover();
  write("a.so", sample("crash"));
  EXPECT_TRUE(mentions(error_of([&] { load(registry); }), "a.so: it crashed"));
  fs::remove(folder / "a.so");
  EXPECT_TRUE(mentions(error_of([&] { load(registry); }), "a.so: it is gone"));
  EXPECT_EQ(count(temporary), 0);
  write("a.so", sample("second"));
  EXPECT_EQ(load(registry)->info.version, "2.0.0");
  write("a.so", sample("first"));
  EXPECT_EQ(number(load(registry->rediscover(registry->paths()))), 1);
}

TEST_F(Loader, FindsDependenciesRelativeToTheOriginal) {
  write("a.so", sample("dependent"));
  for (const fs::path place : {".", "private", "../../wheel.libs"}) {
    const fs::path helper = write(place / "helper.so", sample("helper"));
    const fs::path deeper = write(place / "../deep/deeper.so", sample("deeper"));
    EXPECT_EQ(number(load(discover())), 42) << place;
    EXPECT_TRUE(fs::remove(helper) && fs::remove(deeper)) << "unloading followed a link";
    EXPECT_EQ(count(temporary), 0);
  }
}

TEST_F(Loader, GivesAdviceForAnOptionalPlugin) {
  write("extra.absent", "\uFEFFreward:harvest env:garden\r\nInstall libsoil, and build again.\n");
  EXPECT_EQ(error_of([&] { load(discover(), "harvest"); }),
            "reward 'harvest' is not available in this installation. Install libsoil, and build "
            "again.");
  EXPECT_FALSE(mentions(error_of([&] { load(discover(), "garden"); }), "libsoil"));
  write("extra.so", sample("dependent"));
  const std::string message = error_of([&] { load(discover(), "harvest"); });
  EXPECT_TRUE(mentions(message, "helper.so"));
  EXPECT_TRUE(mentions(message, "Install libsoil"));
}

TEST_F(Loader, ReloadingLeavesNothingBehind) {
  const auto mappings = [] { return read_file("/proc/self/maps", 1 << 24); };
  write("a.so", sample("first"));
  const auto descriptors = count("/proc/self/fd");
  auto registry = discover();
  for (int round = 0; round < 40; ++round) {
    write("a.so", sample(round % 2 == 0 ? "second" : "first"));
    registry = registry->rediscover(registry->paths());
    ASSERT_EQ(number(load(registry)), 2 - round % 2);
    ASSERT_EQ(count(temporary), 1);
  }
  EXPECT_TRUE(mentions(mappings(), "/a.so"));
  registry.reset();
  EXPECT_FALSE(mentions(mappings(), "/a.so"));
  EXPECT_EQ(count(temporary), 0);
  EXPECT_EQ(count("/proc/self/fd"), descriptors);
}

TEST_F(Loader, OnlyItsMakerRemovesACopy) {
  write("a.so", sample("first"));
  auto inherited = load(discover());
  const auto kept = load(discover());
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    inherited.reset();
    const auto never_destroyed = load(discover());
    std::exit(count(temporary) == 3 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count(temporary), 2);
}

TEST_F(Loader, ExplainsAnUnusableTemporaryFolder) {
  write("a.so", sample("first"));
  mounted_noexec = true;
  const std::string message = error_of<Failure>([&] { load(discover()); });
  mounted_noexec = false;
  EXPECT_TRUE(mentions(message, "tmp is mounted noexec); set TMPDIR"));
  fs::remove(temporary);
  EXPECT_TRUE(mentions(error_of<Failure>([&] { load(discover()); }), "set TMPDIR"));
}

TEST(Descriptor, IsCheckedAndPadded) {
  envrack_component sound{};
  sound.struct_size = sizeof sound;
  sound.kind = ENVRACK_KIND_ENV;
  sound.name = "sound";
  sound.create = [](const envrack_component*, const envrack_host*, void**) { return 0; };
  sound.destroy = [](void*) {};
  const auto refusal = [&](auto field, auto value) {
    envrack_component changed = sound;
    changed.*field = value;
    return error_of([&] { adopt_component(changed); });
  };
  EXPECT_TRUE(mentions(refusal(&envrack_component::name, nullptr), "no name"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::name, "two words"), "only letters"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::kind, 0), "unknown kind 0"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::kind, 8), "unknown kind 8"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::struct_size, 16U), "struct_size is 16"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::create, nullptr), "no `create`"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::schema, "[]"), "JSON object"));
  EXPECT_TRUE(mentions(refusal(&envrack_component::summary, "caf\xe9"), "not UTF-8"));

  EXPECT_EQ(adopt_component(sound)->calls.destroy, sound.destroy);
  sound.struct_size = offsetof(envrack_component, destroy) + 1;
  EXPECT_EQ(adopt_component(sound)->calls.destroy, nullptr);
}

TEST(Process, ReportsOutputAndEndings) {
  using End = ProcessResult::End;
  const auto failed = run_process({"sh", "-c", "printf %s \"$0\"; echo no >&2; exit 3", "a $b"});
  EXPECT_EQ(failed.output + failed.errors + failed.ending, "a $bno\nexited with status 3");
  EXPECT_EQ(run_process({"head", "-c", "300000", "/dev/zero"}).output.size(), 300000);
  EXPECT_EQ(run_process({"sh", "-c", "kill -9 $$"}).end, End::crashed);
  EXPECT_EQ(run_process({"sleep", "99"}, {std::chrono::milliseconds(20)}).end, End::timed_out);
  EXPECT_EQ(run_process({"envrack-no-such-program"}).end, End::not_started);
}

}  // namespace
}  // namespace envrack::host
