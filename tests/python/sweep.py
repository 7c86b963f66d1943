"""Runs one check over many items, and reports all failures together."""

from collections import Counter

import pytest

import runtime

FAILURES_SHOWN_IN_FULL = 8


def sweep(check, items):
    """Tallies the verdicts that `check` returns, so a test can assert that enough was checked."""
    failures = {}

    def attempt(item):
        try:
            return check(item)
        except (AssertionError, runtime.RunError) as error:
            failures[item] = "\n".join([str(error), *getattr(error, "__notes__", [])])
            return "failed"

    tally = Counter(runtime.map_on_all_cores(attempt, items))
    print(dict(tally))
    if failures:
        failed = sorted(failures)
        details = [f"=== {item}\n{failures[item]}" for item in failed[:FAILURES_SHOWN_IN_FULL]]
        summary = f"{len(failed)} failed: {' '.join(map(str, failed))}"
        pytest.fail("\n\n".join([summary, *details]), pytrace=False)
    return tally
