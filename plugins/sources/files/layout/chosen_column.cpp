#include "layout/chosen_column.hpp"

#include "layout/column_names.hpp"
#include "wording.hpp"

namespace envrack::files {

using kit::concat;

std::size_t chosen_column(const RowReader& rows, const std::vector<std::string>& names,
                          const ColumnChoice& choice) {
  if (choice.position > 0 && choice.position <= names.size()) return choice.position - 1;
  for (const bool exactly : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < names.size() && choice.position == 0; ++i) {
      if (exactly ? names[i] == choice.name : plain_name(names[i]) == plain_name(choice.name)) {
        found.push_back(i);
      }
    }
    if (found.size() == 1) return found[0];
    if (found.empty()) continue;
    throw Refusal(choice.parameter,
                  concat(rows.origin.name, ": columns ", found[0] + 1, " and ", found[1] + 1,
                         " are both called ", in_quotes(choice.name), "; give the number of one"));
  }
  const std::string match = choice.position > 0 ? "" : kit::nearest(choice.name, names);
  throw Refusal(choice.parameter,
                concat(rows.origin.name, " has no column ",
                       choice.position > 0 ? concat(choice.position) : in_quotes(choice.name),
                       match.empty() ? "." : concat("; did you mean ", in_quotes(match), "?"),
                       " It has ", quoted_list(names)));
}

}  // namespace envrack::files
