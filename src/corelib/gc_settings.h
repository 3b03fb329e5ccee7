#pragma once

namespace hearth::corelib {

// Ends the settings that last until a program's next collection.
void noteInducedCollection(int generation);

}  // namespace hearth::corelib
