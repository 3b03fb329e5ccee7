// The diagnostics that live in the process of an application.
#pragma once

namespace hearth::diagnostics {

// Applies the options for crash snapshots and native tools, before the runtime starts. Throws InspectionError.
void configure();

// Lets `hearth inspect` reach this process, unless the options forbid it. The runtime must be up.
void acceptInspectors();

}  // namespace hearth::diagnostics
