<?xml version="1.0" encoding="UTF-8"?>
%% set tests = length(models) + length(problems)
%% set failures = counts.failed + length(problems)
<testsuites name="onnxfold" tests="{{ tests }}" failures="{{ failures }}" errors="0" time="{{ seconds(total_seconds) }}">
  <testsuite name="onnxfold zoo" tests="{{ tests }}" failures="{{ failures }}" errors="0" skipped="{{ counts.known_failures }}" time="{{ seconds(total_seconds) }}">
    <properties>
      <property name="onnxfold_version" value="{{ onnxfold_version }}"/>
      <property name="shard" value="{{ shard.index }}/{{ shard.count }}"/>
    </properties>
%% for row in models
    <testcase classname="zoo" name="{{ row.name }}" time="{{ seconds(row.seconds) }}">
%% if row.status == "failed"
      <failure type="{{ row.failures.0.kind }}" message="{{ row.failures.0.message }}">{% for failure in row.failures %}{{ failure.message }}
{% for detail in failure.details %}{{ detail }}
{% endfor %}{% endfor %}{% if row.command != "" %}To repeat it: {{ row.command }}{% endif %}</failure>
%% else if row.status == "known_failure"
      <skipped message="known failure: {{ row.known_failure }}">{{ row.failures.0.message }}</skipped>
%% else
      <system-out>{{ row.report.before.nodes }} nodes became {{ row.result.nodes }}, and {{ row.report.verification.summary }}</system-out>
%% endif
    </testcase>
%% endfor
%% for problem in problems
    <testcase classname="zoo.{{ problem.kind }}" name="{{ problem.message }}" time="0">
      <failure type="{{ problem.kind }}" message="{{ problem.message }}"/>
    </testcase>
%% endfor
  </testsuite>
</testsuites>
