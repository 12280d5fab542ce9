version: 1
title: A dimension waits for its priority
expect:
  - target: engine
    verdict: agree
    shardings:
      out0: '[{}, {"x"}]'
