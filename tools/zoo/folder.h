// Models as they lie on disk.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/zoo/entry.h"

namespace onnxfold::zoo {

// The model at `file`, which need not exist, with the data sets beside it. It is named after
// `shown`, its path within the zoo.
Entry EntryAt(const std::filesystem::path& file, const std::filesystem::path& shown);

// Every .onnx file below `folder`, but for hidden ones and those in `excluded`.
std::vector<Entry> EntriesBelow(const std::filesystem::path& folder,
                                const std::filesystem::path& shown,
                                const std::filesystem::path& excluded);

// The size of the file that Git LFS has yet to put in the place of `file`, if that is so.
std::optional<int64_t> SizeBehindLfsPointer(const std::filesystem::path& file);

}  // namespace onnxfold::zoo
