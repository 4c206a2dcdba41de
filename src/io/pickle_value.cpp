#include "pickle_store.h"

namespace rlinsight {

PickleKind PickleValue::kind() const { return pickle::kind_of(cell_); }

std::optional<std::int64_t> PickleValue::integer() const {
  if (kind() == PickleKind::Integer || kind() == PickleKind::Bool) return pickle::integer_of(cell_);
  return kind() == PickleKind::Float ? store_->numbers[pickle::index_of(cell_)].exact : std::nullopt;
}

std::optional<double> PickleValue::number() const {
  if (kind() == PickleKind::Float) return store_->numbers[pickle::index_of(cell_)].value;
  const auto whole = integer();
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

std::string_view PickleValue::text() const {
  const bool has_text =
      kind() == PickleKind::Text || kind() == PickleKind::Bytes || kind() == PickleKind::Name;
  return has_text ? store_->texts[pickle::index_of(cell_)] : std::string_view();
}

std::size_t PickleValue::size() const {
  if (!pickle::is_container(cell_)) return 0;
  return store_->containers[pickle::index_of(cell_)].size / (kind() == PickleKind::Dict ? 2 : 1);
}

PickleValue PickleValue::operator[](std::size_t index) const {
  if (index >= size()) return {};
  const pickle::Cell* items = store_->containers[pickle::index_of(cell_)].items;
  return {store_, items[kind() == PickleKind::Dict ? 2 * index + 1 : index]};
}

PickleValue PickleValue::key(std::size_t index) const {
  if (kind() != PickleKind::Dict || index >= size()) return {};
  return {store_, store_->containers[pickle::index_of(cell_)].items[2 * index]};
}

PickleValue PickleValue::find(std::string_view name) const {
  if (kind() != PickleKind::Dict) return {};
  const pickle::Container& dict = store_->containers[pickle::index_of(cell_)];
  // From the end, since a repeated key keeps its last value.
  for (std::size_t end = dict.size; end > 0; end -= 2) {
    const pickle::Cell candidate = dict.items[end - 2];
    if (pickle::kind_of(candidate) == PickleKind::Text && store_->texts[pickle::index_of(candidate)] == name)
      return {store_, dict.items[end - 1]};
  }
  return {};
}

}  // namespace rlinsight
