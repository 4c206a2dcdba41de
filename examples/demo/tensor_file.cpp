#include "tensor_file.h"

#include <fmt/format.h>
#include <minizip/zip.h>

#include "rlinsight/base/error.h"

namespace rlinsight::demo {
namespace {

std::string four_bytes(std::size_t number) {
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string pickled(std::size_t number) { return "J" + four_bytes(number); }
std::string pickled(const std::string& text) { return "X" + four_bytes(text.size()) + text; }

// _rebuild_tensor_v2(storage, 0, shape, strides, False, OrderedDict()), in protocol 2.
std::string tensor_pickle(std::size_t size, std::size_t columns) {
  const std::string storage = fmt::format("({}ctorch\nLongStorage\n{}{}{}tQ", pickled("storage"),
                                          pickled("0"), pickled("cpu"), pickled(size));
  const std::string last = columns > 1 ? pickled(columns) : "";
  return fmt::format(
      "\x80\x02"
      "ctorch._utils\n_rebuild_tensor_v2\n({}{}({}{}t({}{}t\x89"
      "ccollections\nOrderedDict\n)RtR.",
      storage, pickled(std::size_t{0}), pickled(size / columns), last, last, pickled(1));
}

bool add_entry(zipFile archive, const std::string& name, std::string_view bytes) {
  return zipOpenNewFileInZip(archive, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0) ==
             ZIP_OK &&
         zipWriteInFileInZip(archive, bytes.data(), static_cast<unsigned>(bytes.size())) == ZIP_OK &&
         zipCloseFileInZip(archive) == ZIP_OK;
}

}  // namespace

void save_tensor(const std::filesystem::path& path, const std::vector<std::int64_t>& values,
                 std::size_t columns) {
  const std::string top = path.stem();
  const std::string_view storage(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof values[0]);
  zipFile archive = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  const bool written = add_entry(archive, top + "/data.pkl", tensor_pickle(values.size(), columns)) &&
                       add_entry(archive, top + "/byteorder", "little") &&
                       add_entry(archive, top + "/data/0", storage) &&
                       add_entry(archive, top + "/version", "3\n");
  if (zipClose(archive, nullptr) != ZIP_OK || !written)
    throw Error(
        fmt::format("cannot write {}. Check the folder's permissions and free space.", path.string()));
}

}  // namespace rlinsight::demo
