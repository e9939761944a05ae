#include "bytes/follow.hpp"

#include <envrack/trading/contract.h>

#include <envrack/setup.hpp>
#include <filesystem>

#include "options.hpp"

namespace envrack::files {

namespace fs = std::filesystem;

bool follows(const Setup& setup) {
  const Value given = setup.parameter("follow");
  if (given.exists() && given.boolean() && !setup.parameter("path").exists()) {
    given.refuse("only files can be followed; give `path`");
  }
  if (given.exists()) return given.boolean();
  return setup.parameter("path").exists() && setup.constant(ENVRACK_TRADING_LIVE).exists();
}

void keep_whole_lines(InputFile& input, ReadReport& report) {
  std::string bytes = read_all(input.open(), input.name);
  std::size_t end = bytes.find_last_of("\r\n") + 1;
  if (end < bytes.size() && bytes[end] == '\0' && bytes.starts_with("\xFF\xFE")) ++end;
  if (end < bytes.size()) {
    report.notice(input.name + " is being followed, so its last line waits for its line break");
  }
  bytes.resize(end);
  input.open = open_in_memory(std::move(bytes));
}

std::string state_of_files(const Setup& setup) {
  std::string state;
  std::error_code missing;
  for (const Value& one : one_or_more(setup.parameter("path"))) {
    const fs::path place = to_path(one.path());
    std::vector<fs::path> files(fs::directory_iterator(place, missing), {});
    files.push_back(place);
    for (const fs::path& file : files) {
      state += kit::concat(fs::file_size(file, missing), " ",
                           fs::last_write_time(file, missing).time_since_epoch().count(), ";");
    }
  }
  return state;
}

}  // namespace envrack::files
