// What both build systems ask of the compiler before they go on.
#include <charconv>
#include <new>
#include <optional>
#include <string_view>

inline thread_local std::optional<std::string_view> text;

int main() { return static_cast<int>(std::launder(&text)->has_value()); }
