// The graphs, histograms and logs that report.html shows of failures, findings and models.
#ifndef ASSAY_RESULTS_HTML_DETAILS_H_
#define ASSAY_RESULTS_HTML_DETAILS_H_

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// `<program> --inspect-failures PATH...` must call InspectMain().
inline constexpr char kInspectArgument[] = "--inspect-failures";

// Returns the file of a case's model by the case's name, or "".
using ModelPaths = std::function<std::string(const std::string&)>;

// Returns whether the report plots the cell's error by layer.
bool HasLayersToPlot(const Result& result);
// Returns the id of the page's block with the graph of this case.
std::string IdOfModel(const std::string& case_name);

// A saved failure once broke a backend, and may be huge, so another process reads it.
class Details {
 public:
  // The page finds a block of JSON by its id.
  struct Item {
    std::string id;
    std::string path;
  };

  explicit Details(std::string folder);
  ~Details();

  // Call this for each result, in the file's order. One failure of each kind is chosen before a
  // second of any kind.
  void Consider(const Result& result, bool fails);
  // Without a program it reads nothing. `models` may be null.
  void SetSources(std::string program, const ModelPaths& models);

  // Starts to read the findings, and then what it has chosen.
  void Start(const std::vector<Item>& findings);
  // Passes on each item's id and JSON. Returns notes on what the report lacks.
  std::vector<std::string> Finish(
      double patience_seconds,
      const std::function<void(const std::string&, const std::string&)>& write);

 private:
  struct Inspector;

  void StartInspector();

  const std::string folder_;
  std::string program_;
  int64_t results_ = 0;
  int64_t saved_ = 0;
  // This counts the failures by a hash of their kind.
  std::vector<int64_t> turns_;
  // A key has whether the failure is excused, its number among those of its kind, and its result's
  // index.
  std::map<std::array<int64_t, 3>, std::string> chosen_;
  // These cases have layers to plot, and no saved failure. The value is the path of the model.
  std::map<std::string, std::string> models_;
  std::deque<Item> unread_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<std::string> limits_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_DETAILS_H_
