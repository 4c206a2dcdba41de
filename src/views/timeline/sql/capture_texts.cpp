#include "capture_texts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../operators/kernel_names.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight::sql {
namespace {

std::string arguments_json(const ArgumentList& arguments) {
  JsonWriter json;
  json.begin_object();
  for (const auto& [name, value] : arguments) {
    json.key(name);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) json.integer(*integer);
    if (const auto* number = std::get_if<double>(&value)) json.number(*number);
    if (const auto* text = std::get_if<std::string>(&value)) json.text(*text);
  }
  return json.end_object().take();
}

template <typename Value, typename Make>
Value made_once(std::optional<Value>& known, const Make& make) {
  if (!known) known = make();
  return *known;
}

}  // namespace

CaptureTexts::CaptureTexts(const Trace& trace, const Attribution& attribution)
    : trace_(trace),
      attribution_(attribution),
      short_names_(trace.names.size()),
      shapes_(trace.shapes.size()),
      arguments_(trace.arguments.size()),
      groups_(trace.groups.size()) {}

Text CaptureTexts::of(std::string_view text) {
  return text.empty() ? Text::None : Text{pool_.intern(text) + 1};
}

Text CaptureTexts::name(NameId id) {
  if (names_.size() <= id) names_.resize(attribution_.name_count());
  return made_once(names_[id], [&] { return of(attribution_.name(id)); });
}

Text CaptureTexts::short_name(NameId kernel) {
  return made_once(short_names_[kernel], [&] { return of(short_kernel_name(trace_.names[kernel])); });
}

ShapeColumns CaptureTexts::shape(OptionalId<ShapeId> id) {
  if (!id) return {};
  return made_once(shapes_[*id], [&] {
    return ShapeColumns{of(dims_text(trace_.shapes[*id])), of(types_text(trace_.shapes[*id]))};
  });
}

Text CaptureTexts::arguments(OptionalId<ArgumentsId> id) {
  if (!id) return Text::None;
  return made_once(arguments_[*id], [&] { return of(arguments_json(trace_.arguments[*id])); });
}

GroupColumns CaptureTexts::group(OptionalId<GroupId> id) {
  if (!id) return {};
  return made_once(groups_[*id], [&] {
    const ProcessGroup& one = trace_.groups[*id];
    return GroupColumns{
        of(one.name), of(one.description),
        one.ranks.empty() ? Text::None : of(fmt::format("[{}]", fmt::join(one.ranks.all(), ",")))};
  });
}

std::vector<std::string> CaptureTexts::all() const {
  std::vector<std::string> texts;
  texts.reserve(pool_.size());
  for (NameId id = 0; id < pool_.size(); ++id) texts.push_back(pool_[id]);
  return texts;
}

}  // namespace rlinsight::sql
