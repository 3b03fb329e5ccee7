// What a program is told about an exception besides its handlers. Failures of the subscribers are ignored.
#pragma once

namespace hearth {

class Object;

bool hasFirstChanceSubscribers() noexcept;
void raiseFirstChance(Object* exception) noexcept;

// Raises AppDomain.UnhandledException, then prints the exception.
void reportUnhandled(Object* exception) noexcept;

}  // namespace hearth
