#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rlinsight/io/pickle.h"

// Reads what torch.save writes, on any device, without running anything from the file.
namespace rlinsight {

struct TensorType;
class ZipArchive;

// A dense tensor whose every element is known to lie inside its storage.
class Tensor {
 public:
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Fills `out` with the elements from `first` on, in row-major order. A complex number that is not real is
  // NaN.
  void read(std::size_t first, std::span<double> out) const;
  [[nodiscard]] std::vector<double> values() const;

 private:
  friend class TorchFile;
  void lay_out(PickleValue arguments);
  [[nodiscard]] double element(std::size_t place) const;

  const TensorType* type_ = nullptr;
  std::string storage_;
  std::size_t offset_ = 0;
  std::vector<std::size_t> shape_;
  std::vector<std::size_t> strides_;
  std::size_t size_ = 1;
};

// Everything here throws Error with the cause alone, as a sentence without its full stop.
class TorchFile {
 public:
  explicit TorchFile(const std::filesystem::path& path);
  ~TorchFile();
  TorchFile(const TorchFile&) = delete;
  TorchFile& operator=(const TorchFile&) = delete;

  [[nodiscard]] PickleValue root() const { return pickle_.root(); }
  // The tensor or parameter that a value of this file stands for.
  Tensor tensor(PickleValue value);

 private:
  std::unique_ptr<ZipArchive> archive_;
  Pickle pickle_;
  bool big_endian_;
};

}  // namespace rlinsight
