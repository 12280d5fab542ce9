version: 1
title: A result keeps only the axes that divide it
expect:
  - target: engine
    verdict: agree
    shardings:
      out0: '[{"x"}]'
