#include "rlinsight/base/signature.h"

#include <algorithm>

#include "rlinsight/base/text.h"

// Mangled names are read here and not by abi::__cxa_demangle: those that a profiler leaves mangled are the
// ones on which it fails, and its output can be exponentially longer than its input.
namespace rlinsight {
namespace signature_parts {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool in_identifier(char letter) {
  return is_digit(letter) || is_lower(letter) || (letter >= 'A' && letter <= 'Z') || letter == '_';
}
bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_identifier(std::string_view& text) {
  return take(text, static_cast<std::size_t>(std::ranges::find_if_not(text, in_identifier) - text.begin()));
}

// "4vllm".
std::string_view take_counted(std::string_view& text) {
  std::size_t length = 0;
  for (const char digit : take(text, text.find_first_not_of(kDigits)))
    length = std::min(length * 10 + static_cast<std::size_t>(digit - '0'), text.size());
  return take(text, length);
}

// Passes one code of the Itanium ABI, with the digits in it that are no identifier's length.
void skip_code(std::string_view& text) {
  const char code = take(text, 1).front();
  if (text.empty()) return;
  if (code == 'L' && is_lower(text.front())) {  // Li128E
    take(text, text.find('E'));
  } else if (code == 'D' && (text.front() == 'F' || text.front() == 'v')) {  // DF16b, Dv4_
    take(text, text.find_first_not_of(kDigits, 1));
  } else if (code == 'S' || code == 'T' || code == 'A') {  // S1B_, T0_, A3_
    take(text, text.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
  }
}

Signature of_mangled(std::string_view text) {
  Signature signature{.mangled = true};
  take(text, 2);
  const bool nested = text.starts_with('N');
  if (nested) take(text, 1);
  do {
    if (text.starts_with('L')) take(text, 1);  // static
    if (!starts_with_digit(text)) break;
    const std::string_view part = take_counted(text);
    if (!part.empty() && !part.starts_with("_GLOBAL__N")) signature.path.push_back(part);
  } while (nested);
  signature.rest = text;
  return signature;
}

void skip_brackets(std::string_view& text) {
  Brackets brackets;
  do {
    brackets.pass(take(text, 1).front());
  } while (!text.empty() && !brackets.outside());
}

Signature of_demangled(std::string_view text) {
  const bool returns_void = text.starts_with("void ");
  Signature signature;
  bool continues = false;  // after "::"
  while (!text.empty()) {
    if (in_identifier(text.front())) {
      if (!continues) signature.path.clear();
      signature.path.push_back(take_identifier(text));
      signature.rest = text;
      continues = false;
    } else if (text.starts_with("::")) {
      take(text, 2);
      continues = true;
    } else if (text.front() == ' ') {
      take(text, 1);
      signature.path.clear();
    } else if (text.front() == '(' && !continues && !signature.path.empty()) {
      return returns_void || text.ends_with(')') ? signature : Signature();
    } else if (text.front() == '(' || text.front() == '<') {
      skip_brackets(text);
    } else {
      return {};
    }
  }
  return returns_void ? signature : Signature();
}

std::vector<std::string_view> mangled_arguments(std::string_view text) {
  std::vector<std::string_view> names;
  if (!text.starts_with('I')) return names;
  while (!text.empty()) {
    if (!starts_with_digit(text)) {
      skip_code(text);
      continue;
    }
    const std::string_view name = take_counted(text);
    // Shorter ones are the numbers of lambdas and the values of enums.
    if (name.size() > 2 && !starts_with_digit(text)) names.push_back(name);
  }
  return names;
}

std::vector<std::string_view> demangled_arguments(std::string_view text) {
  std::vector<std::string_view> names;
  if (!text.starts_with('<')) return names;
  Brackets brackets;
  do {
    if (!in_identifier(text.front())) {
      brackets.pass(take(text, 1).front());
      continue;
    }
    const std::string_view name = take_identifier(text);
    const bool is_scope = text.starts_with("::") || (name == "unnamed" && text.starts_with(">::"));
    if (brackets.parentheses == 0 && !is_scope && !starts_with_digit(name)) names.push_back(name);
  } while (!text.empty() && !brackets.outside());
  return names;
}

}  // namespace
}  // namespace signature_parts

Signature signature_of(std::string_view name) {
  return name.starts_with("_Z") ? signature_parts::of_mangled(name) : signature_parts::of_demangled(name);
}

std::vector<std::string_view> argument_names(const Signature& signature) {
  return signature.mangled ? signature_parts::mangled_arguments(signature.rest)
                           : signature_parts::demangled_arguments(signature.rest);
}

}  // namespace rlinsight
