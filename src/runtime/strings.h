// Managed strings and the intern table.
#pragma once

#include <string>
#include <string_view>

#include "support/integers.h"

namespace hearth {

class LoadContext;
class Object;
class String;

// A string of zeros, always a new one. Raises OutOfMemory for an impossible length.
String* allocateString(i64 length);

// These return the interned empty string for empty text. Invalid UTF-8 becomes U+FFFD.
String* newString(std::u16string_view text);
String* newString(std::string_view utf8);

// Unpaired surrogates become U+FFFD. Null gives empty text.
std::string toUtf8(String* string);

// A rooted slot in the near region that holds the interned string with this text. It does not change while `user`
// exists, or ever without one. Any thread may call it in any state, the background compiler too.
Object** literalSlot(std::u16string_view text, LoadContext* user = nullptr);

// The interned string equal to `string`, which is `string` itself if there was none.
String* intern(String* string);
// Null if there is none.
String* findInterned(String* string);

}  // namespace hearth
