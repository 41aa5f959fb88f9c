#include "assay/checker/value_matchers.h"

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/device/format.h"
#include "assay/gtest/make_matcher.h"

namespace assay {
namespace {

Objection Judge(const Graph& graph, const RunResult& run, std::optional<Tolerance> tolerance) {
  Options options;
  if (tolerance)
    options.values = {{"rtol", StrCat(tolerance->rtol)}, {"atol", StrCat(tolerance->atol)}};
  if (tolerance && tolerance->ulps > 0) options.values["ulps"] = StrCat(tolerance->ulps);
  const std::optional<std::string> failure = internal::FindWrongValues(graph, run, options);
  return failure ? Objection("\n" + *failure) : std::nullopt;
}

}  // namespace

::testing::Matcher<const RunResult&> MatchesReference(std::optional<Tolerance> tolerance) {
  return MakeMatcher<const RunResult&>("matches the reference", [=](const RunResult& run) {
    return Judge(run.graph, run, tolerance);
  });
}

::testing::Matcher<const RunResult&> MatchesReference(const Graph& original,
                                                      std::optional<Tolerance> tolerance) {
  return MakeMatcher<const RunResult&>(
      StrCat("matches the reference on ", original), [=](const RunResult& run) {
        return Judge(internal::FitToRun(original, run), run, tolerance);
      });
}

::testing::Matcher<const RunResult&> PassesChecker(const std::string& name, const Options& options,
                                                   const Attachments& attachments) {
  return MakeMatcher<const RunResult&>("passes the checker " + name, [=](const RunResult& run) {
    const Objection failure =
        name == "values" ? internal::FindWrongValues(run.graph, run, options)
                         : internal::FindFailure(run.graph, run, name, options, attachments);
    return failure ? Objection("\n" + *failure) : std::nullopt;
  });
}

::testing::Matcher<Value> IsCloseTo(const Value& expected, Tolerance tolerance) {
  return MakeMatcher<Value>(StrCat("is close to ", expected), [=](const Value& actual) {
    return FindMismatch(expected, actual, [&](const Tensor&) { return tolerance; });
  });
}

::testing::Matcher<Value> IsStoredAs(Format format, const Tensor& logical, Tolerance tolerance) {
  const Type type = Type::Of(ToFormat(logical, format));
  return MakeMatcher<Value>(
      StrCat("is the ", format, " form of ", logical), [=](const Value& actual) -> Objection {
        if (TypeOf(actual) != type)
          return StrCat("which is ", TypeOf(actual), ", where that form is ", type);
        const Tensor& stored = actual.tensor();
        Objection mismatch = FindMismatch(logical, FromFormat(stored, logical.dims(), format),
                                          [&](const Tensor&) { return tolerance; });
        const std::vector<int64_t> dirty = DirtyPadding(stored, logical.dims(), format);
        if (dirty.empty()) return mismatch;
        return StrCat(mismatch ? *mismatch + "\n" : "", "the padding is not zero in ",
                      Counted(std::ssize(dirty), "place"), ", first at the stored index ",
                      Coordinates(dirty[0], stored.dims()), ": ",
                      ElementToString(stored, dirty[0]));
      });
}

}  // namespace assay
