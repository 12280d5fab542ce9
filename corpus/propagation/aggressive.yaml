version: 1
title: An axis that two factors want goes to one of them
expect:
  - target: engine
    verdict: agree
    shardings:
      out0: '[{"x"}, {}]'
