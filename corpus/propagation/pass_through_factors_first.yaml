version: 1
title: A reduction factor does not claim an axis first
expect:
  - target: engine
    verdict: agree
    shardings:
      arg0: '[{"x"}, {}]'
