// A GoogleMock matcher from a description and one function.
#ifndef ASSAY_GTEST_MAKE_MATCHER_H_
#define ASSAY_GTEST_MAKE_MATCHER_H_

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>

namespace assay {

// An objection says why a value does not match. It is absent for a match.
using Objection = std::optional<std::string>;

// `claim` completes "Expected: ...", as "has 3 nodes" does.
template <typename T>
::testing::Matcher<T> MakeMatcher(std::string claim, std::function<Objection(T)> object) {
  class Implementation : public ::testing::MatcherInterface<T> {
   public:
    Implementation(std::string text, std::function<Objection(T)> function)
        : claim_(std::move(text)), object_(std::move(function)) {}

    void DescribeTo(std::ostream* stream) const override { *stream << claim_; }
    bool MatchAndExplain(T subject, ::testing::MatchResultListener* listener) const override {
      const Objection objection = object_(subject);
      if (objection) *listener << *objection;
      return !objection;
    }

   private:
    std::string claim_;
    std::function<Objection(T)> object_;
  };
  return ::testing::Matcher<T>(new Implementation(std::move(claim), std::move(object)));
}

// An objection that is not empty starts with a comma, so that it can follow the subject's text.
template <typename T>
Objection ObjectionOf(const ::testing::Matcher<T>& matcher, const T& subject) {
  if (matcher.Matches(subject)) return std::nullopt;
  std::ostringstream why;
  matcher.ExplainMatchResultTo(subject, &why);
  return why.str().empty() ? "" : ", " + why.str();
}

}  // namespace assay

#endif  // ASSAY_GTEST_MAKE_MATCHER_H_
