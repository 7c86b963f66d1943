// abseil and protobuf change their layouts under a sanitizer, but the installed libraries were
// built without one. Included first, this makes their headers agree with them.
#pragma once

#include "absl/base/config.h"

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
