version: 1
title: An axis is cut in two by a reshape, and joined again
expect:
  - target: engine
    verdict: agree
    collectives: 0
    shardings:
      out0: '[{"x"}]'
